"""Facts: how they are drawn, which are current, the profile, and their review."""
