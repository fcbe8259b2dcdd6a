"""Adapters for agent frameworks. Each needs its framework, which is an optional extra."""
