"""Watch sessions as they grow, and raise alerts. It reads the database only, so ingest never waits for it."""
