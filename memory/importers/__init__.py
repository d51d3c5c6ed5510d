"""Read the files that people upload."""
