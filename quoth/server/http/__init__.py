"""A request's way in: its body, its share of the server, and its thread."""
