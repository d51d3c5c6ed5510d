"""Export records with their whole history, and load them again."""
