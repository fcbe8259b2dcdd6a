"""Measurements. `python -m benchmarks` runs those of speed; `python -m benchmarks.NAME` one of accuracy."""
