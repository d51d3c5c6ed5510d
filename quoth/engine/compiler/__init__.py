"""Intelligence mode: have a model draw facts from what was said."""
