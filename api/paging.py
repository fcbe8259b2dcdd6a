"""A page of a list."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Generic, TypeVar

from pydantic import BaseModel

T = TypeVar("T")


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: int | str | None = None
    """The `after` of the following page, or null at the end."""


def page_of(items: Iterable[T], limit: int | None, key: Callable[[T], int | str]) -> Page[T]:
    """The first `limit` items, or all. Offer one more, so that it can tell whether a page follows."""
    if limit is None:
        return Page(items=list(items))
    taken = list(islice(items, limit + 1))
    return Page(items=taken[:limit], next=key(taken[limit - 1]) if len(taken) > limit else None)
