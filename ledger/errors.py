"""Errors whose message is meant for the user: it says what is wrong, where, and what to do."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError


class LedgerError(Exception):
    """Shown as one message, never as a traceback."""


class BadInput(LedgerError, ValueError):
    """The input cannot be used as it is."""


class TooLarge(BadInput):
    """The input is past a stated limit."""


class NotFound(LedgerError, LookupError):
    """The named session, event or job does not exist."""


class Unavailable(LedgerError):
    """The database, the broker or a model cannot serve the request now."""


class OtherLedger(Unavailable):
    """The address leads to another ledger than the events are for."""


class Busy(Unavailable):
    """A stated limit on concurrent work is reached. Trying again later can succeed."""


@contextmanager
def bad_input(where: object = None) -> Iterator[None]:
    """Raise pydantic's `ValidationError` as `BadInput`, and put `where` before the message of either."""
    prefix = f"{where}: " if where else ""
    try:
        yield
    except ValidationError as error:
        raise BadInput(prefix + describe(error)) from None
    except BadInput as error:
        raise type(error)(f"{prefix}{error}") from None


def describe(error: ValidationError, skip: int = 0) -> str:
    """Say which fields are wrong without echoing their values, which may be huge or secret."""
    return describe_all(error.errors(include_url=False, include_input=False), skip)


def describe_all(errors: Sequence[Mapping[str, Any]], skip: int = 0) -> str:
    problems = []
    for item in errors[:3]:
        where = ".".join(str(part)[:40] for part in item["loc"][skip:])
        what = item["msg"].removeprefix("Value error, ")[:300]
        problems.append(f"{where}: {what}" if where else what)
    return "; ".join(problems)
