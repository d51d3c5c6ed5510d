"""The recalls that a server has kept, and why a record was not returned."""
