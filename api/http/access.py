"""Who may call what. A route says `dependencies=[READ]`, `[WRITE]` or `[RUN]`."""

from fastapi import Depends, Request


async def _anyone(request: Request) -> None:
    """Replaced by the real check."""


READ = WRITE = RUN = Depends(_anyone)
