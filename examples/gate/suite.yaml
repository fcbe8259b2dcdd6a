# Three invented sessions. In each, the user rejects the obvious option before the compaction.
transcripts: sessions/*.jsonl
compactors: [prompts/current.txt]
