"""Decisions anchored to code: the half that runs in a checkout. It runs none of the code."""
