"""A memory's settings, and its end users'."""
