"""The HTTP client. It imports neither Django nor the engine."""
