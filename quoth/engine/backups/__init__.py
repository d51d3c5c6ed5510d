"""Check a file, copy it, and bring a restored one up to date."""
