"""Work that follows a write."""
