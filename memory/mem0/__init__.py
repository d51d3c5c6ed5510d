"""Mem0's client protocol, as a thin adapter over the services. docs/mem0.md has the mapping."""
