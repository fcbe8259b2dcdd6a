"""The forms in which model providers write messages, parts, replies and usage, each read in one place."""
