"""The routes of an organization's key."""
