"""Ask a model a question whose answer is a JSON object."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from replayer.request import ModelError, Reply, Request
from replayer.sampler import Sampler
from replayer.samples import Draw
from replayer.usage import Usage

ATTEMPTS = 2
MAX_STARTS = 50

T = TypeVar("T", bound=BaseModel)
Item = TypeVar("Item")


class UnusableAnswer(ModelError):
    """The model replied, but not in the form asked for. That is an error, never a grade."""


@dataclass
class Inquiry:
    """The sampler counts the calls that fail. This adds those that succeed with an answer of no use."""

    sampler: Sampler
    unusable: list[str] = field(default_factory=list)

    def ask(self, request: Request, form: type[T], session: str) -> T:
        """Raises a `ModelError` where there is no usable answer. Use `sampler.map` to ask many at once."""

        def answer_in(reply: Reply) -> T | None:
            return read_answer(reply.text, form)

        for number in range(ATTEMPTS):
            # Only the last attempt is drawn again, so a run that once got its answer sends nothing.
            usable = answer_in if number == ATTEMPTS - 1 else None
            reply = self.sampler.sample(Draw(request, number, session), usable)
            if (answer := answer_in(reply)) is not None:
                return answer
        model = self.sampler.model.name
        raise self.refuse(f"{model} did not answer in the form asked for: {reply.text[:120]!r}")

    def attempt(self, request: Request, form: type[T], session: str) -> T | ModelError:
        try:
            return self.ask(request, form, session)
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


def question(instruction: str, material: str, form: type[BaseModel]) -> Request:
    """The instruction should show the form too: a provider without structured output gets only that."""
    schema = {"name": form.__name__, "schema": form.model_json_schema(), "strict": False}
    return Request(
        [{"role": "system", "content": instruction}, {"role": "user", "content": material}],
        params={"response_format": {"type": "json_schema", "json_schema": schema}},
    )


def read_answer(text: str, form: type[T]) -> T | None:
    """The first object of the right form. Models put fences and prose around it."""
    decoder, end = json.JSONDecoder(), 0
    for start in [found.start() for found in re.finditer(r"\{", text)][:MAX_STARTS]:
        if start < end:
            continue
        try:
            value, end = decoder.raw_decode(text, start)
            return form.model_validate(value)
        except (ValueError, ValidationError, RecursionError):
            continue
    return None


def batches(items: Iterable[Item], size: Callable[[Item], int], limit: int) -> Iterator[list[Item]]:
    """Consecutive items, as many at a time as stay within a size."""
    batch, total = list[Item](), 0
    for item in items:
        if batch and total + size(item) > limit:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size(item)
    if batch:
        yield batch
