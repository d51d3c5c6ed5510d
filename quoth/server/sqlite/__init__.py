"""The control plane in a SQLite file that is replicated."""
