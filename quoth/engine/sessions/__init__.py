"""Sync a conversation, adding only the turns that are new."""
