"""How long work tells its caller where it stands."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with what is being done, how much of it is done, and the total if known. It may raise to cancel."""


def silent(_what: str, _done: int, _total: int | None) -> None:
    """The progress of a caller that does not watch."""
