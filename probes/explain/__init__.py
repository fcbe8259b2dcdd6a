"""Whether a compaction is to blame for a decision, which lost events caused it, and what restores it."""
