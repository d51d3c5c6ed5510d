"""Erase records for good, on request and by age."""
