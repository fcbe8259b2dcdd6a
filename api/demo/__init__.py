"""`turnledger demo`: an agent whose summary drops a rejection, and what turnledger makes of that."""
