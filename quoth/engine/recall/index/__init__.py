"""Passages in memory, with their postings and vectors."""
