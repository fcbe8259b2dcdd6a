"""The NATS JetStream stream between recorders and the ledger, and the writer that empties it."""
