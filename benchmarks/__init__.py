"""Benchmarks of quality and speed. They run outside the test suite: see docs/benchmarks.md."""
