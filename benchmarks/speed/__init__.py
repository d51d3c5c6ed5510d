"""How fast recall is, as ratios whose two sides are timed in turns within one run.

python -m benchmarks.speed prepare locomo10.json   # Builds the large stores, once.
python -m benchmarks.speed run locomo10.json [ROW ...]
"""
