"""Facts: the rules that draw them, which are current, and their review."""
