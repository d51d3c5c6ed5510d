"""Score the permitted passages. docs/recall.md describes the method."""
