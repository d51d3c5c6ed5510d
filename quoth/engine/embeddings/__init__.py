"""The models that turn text into vectors, and the vectors that they make."""
