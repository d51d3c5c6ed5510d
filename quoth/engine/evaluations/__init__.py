"""Measure recall on a team's own questions."""
