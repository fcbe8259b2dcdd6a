"""The deployment gate: across many branch points, does compaction change what the agent decides?"""
