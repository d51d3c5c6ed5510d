"""The file: its connections, its schema, and the one gate that decides who sees what."""
