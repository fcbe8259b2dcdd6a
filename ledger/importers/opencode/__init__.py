"""OpenCode's SQLite store, and the file that `opencode export` prints."""
