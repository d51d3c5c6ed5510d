"""The memory engine: a plain library over one SQLite file, with a folder for each feature."""
