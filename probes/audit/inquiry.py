"""Questions to a model about recorded text: counted when they fail, and checked against that text."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import BaseModel

from probes.asking import UnusableAnswer, ask
from probes.audit.words import wording
from replayer.request import ModelError, Request, Unusable
from replayer.sampler import Sampler, Usage

T = TypeVar("T")
Form = TypeVar("Form", bound=BaseModel)


@dataclass
class Inquiry:
    """The sampler counts the calls that fail. This adds those that succeed with an answer of no use."""

    sampler: Sampler
    unusable: list[str] = field(default_factory=list)

    def ask(self, request: Request, form: type[Form], session: str) -> Form:
        try:
            return ask(self.sampler, request, form, session)
        except UnusableAnswer as error:
            raise self.refuse(str(error)) from None

    def attempt(self, request: Request, form: type[Form], session: str) -> Form | ModelError:
        try:
            return self.ask(request, form, session)
        except Unusable:
            raise
        except ModelError as error:
            return error

    def refuse(self, why: str) -> UnusableAnswer:
        self.unusable.append(why)
        return UnusableAnswer(why)

    def usage(self) -> Usage:
        usage = self.sampler.usage()
        usage.errors += len(self.unusable)
        usage.error_causes += list(dict.fromkeys(self.unusable))[:3]
        return usage


def holds(text: str, quote: str) -> bool:
    """Whether a quote is in a text, whatever its case, spacing and punctuation."""
    words = wording(quote)
    return bool(words.strip()) and words in wording(text)


def batches(items: Iterable[T], size: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Consecutive items, as many at a time as stay within a size."""
    batch, total = list[T](), 0
    for item in items:
        if batch and total + size(item) > limit:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size(item)
    if batch:
        yield batch
