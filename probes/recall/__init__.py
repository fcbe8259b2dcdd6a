"""Let an agent look up what compaction removed. `answers` has the two tools."""
