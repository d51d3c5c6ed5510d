"""Write, read, edit, archive and move records."""
