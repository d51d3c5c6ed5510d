"""The routes of a project's key, a file for each feature."""
