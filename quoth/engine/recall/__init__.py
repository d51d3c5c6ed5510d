"""From a question to a packed context."""
