"""Fit the models that tell a changed fact from other news."""
