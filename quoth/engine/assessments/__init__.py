"""Endorsements and disputes of records."""
