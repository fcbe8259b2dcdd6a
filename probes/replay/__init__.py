"""Replay one branch point in several arms, and say whether the decision changed."""
