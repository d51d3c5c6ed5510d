"""The control plane on PostgreSQL."""
