"""Carry a recorder's events to the ledger without making the agent wait.

A `Producer` numbers and encodes one session's events. The process's `Outbox` for the destination hands
them to a `Transport` from its own thread, and to the `Spool` on disk while that fails.
"""

from ledger.delivery.producer import Producer
from ledger.destination import DeliveryOptions

__all__ = ["DeliveryOptions", "Producer"]
