"""Decisions that are anchored to code, and the guard."""
