"""Decisions anchored to code: the half that runs in a checkout. It never runs the project's code."""
