"""Agents record while the services under them are killed or run out of space. Then the ledger is checked."""
