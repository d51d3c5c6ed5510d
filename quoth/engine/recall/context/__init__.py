"""Choose the excerpts that fit a budget, and write them for a model to read."""
