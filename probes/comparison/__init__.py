"""Compare arms at branch points: the part that `replay` and `gate` share."""
