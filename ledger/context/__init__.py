"""What the model saw: a pure fold over a session's events."""

from ledger.context.build import HISTORIES, History, build_context, build_view, context_of
from ledger.context.log import Log, MemoryLog, path
from ledger.context.render import Context, render
from ledger.context.view import Item, View

__all__ = [
    "HISTORIES",
    "Context",
    "History",
    "Item",
    "Log",
    "MemoryLog",
    "View",
    "build_context",
    "build_view",
    "context_of",
    "path",
    "render",
]
