"""A reader for each format. `formats` lists them, and says how each is recognized."""
