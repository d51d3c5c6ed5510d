"""Tell other programs what happens in a project."""
