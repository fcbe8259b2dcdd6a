"""A coding agent's hook: save the transcript, and carry the person's rules across each compaction."""
