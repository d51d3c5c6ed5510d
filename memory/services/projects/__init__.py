"""A project as a whole: its file, its state and its end."""
