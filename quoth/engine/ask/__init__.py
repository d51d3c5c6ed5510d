"""Have the project's model answer a question from what a recall finds."""
