"""Work that follows a write, and the models that do it."""
