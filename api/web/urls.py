"""The address of each page. Templates reach these as `urls`."""

from collections.abc import Iterable
from urllib.parse import quote, urlencode


def with_query(path: str, **query: object) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


def session(id: str, page: str = "", **query: object) -> str:
    return with_query(f"/sessions/{quote(id, safe='')}{page}", **query)


def event(id: str, seq: int, find: str = "") -> str:
    """The event in its place on the timeline, with the words of the search `find` marked."""
    return f"{session(id, seq=seq, find=find)}#e{seq}"


def event_details(id: str, seq: int, **query: object) -> str:
    return session(id, f"/events/{seq}", **query)


def context(id: str, at: int | None = None, **query: object) -> str:
    return session(id, "/context", at=at, **query)


def compaction(id: str, seq: int) -> str:
    return session(id, f"/compactions/{seq}")


def finding(id: str, seq: int, key: str) -> str:
    return f"{compaction(id, seq)}/findings/{key}"


def point(id: str, at: int) -> str:
    return session(id, f"/points/{at}")


def probes_left(ids: Iterable[str]) -> str:
    return with_query("/probes/left", ids=",".join(ids))


def job(id: str) -> str:
    return f"/jobs/{id}"
