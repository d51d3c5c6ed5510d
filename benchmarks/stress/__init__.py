"""Load and faults, against servers that it starts on loopback: `python -m benchmarks.stress`."""
