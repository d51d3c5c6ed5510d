"""People, organizations, projects and keys: who is calling, and what they may do."""
