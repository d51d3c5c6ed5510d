"""Learn from a project's own cases and votes."""
