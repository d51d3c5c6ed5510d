"""Benchmarks of speed. `__main__.py` says how to run them."""
