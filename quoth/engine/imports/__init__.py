"""Store what a reader finds in an uploaded history."""
