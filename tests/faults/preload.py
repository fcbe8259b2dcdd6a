"""What each forked server starts with."""

from importlib import import_module

from api import routes
from api.discovery import modules_in

for name in (
    "api.cli.app",
    "api.server.run",
    "ledger.stream.writer",
    "ledger.traces.intake",
    "ledger.store.postgresql",
):
    import_module(name)
modules_in(routes)
