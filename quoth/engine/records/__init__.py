"""Write, read, edit, revoke and move records."""
