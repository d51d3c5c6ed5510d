"""Add Quoth to an agent's configuration, and take it out, leaving every other byte as it was."""
