"""The scorers behind `tests/score.py`. Each returns its figures by name."""
