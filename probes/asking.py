"""Ask a model a question whose answer is a JSON object."""

import json
import re
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from replayer.request import ModelError, Request
from replayer.sampler import Sampler
from replayer.samples import Draw

ATTEMPTS = 2
MAX_STARTS = 50

T = TypeVar("T", bound=BaseModel)


class UnusableAnswer(ModelError):
    """The model replied, but not in the form asked for. That is an error, never a grade."""


def question(instruction: str, material: str, form: type[BaseModel]) -> Request:
    """The instruction should show the form too: a provider without structured output gets only that."""
    schema = {"name": form.__name__, "schema": form.model_json_schema(), "strict": False}
    return Request(
        [{"role": "system", "content": instruction}, {"role": "user", "content": material}],
        params={"response_format": {"type": "json_schema", "json_schema": schema}},
    )


def ask(sampler: Sampler, request: Request, form: type[T], session: str) -> T:
    """Raises a `ModelError` where there is no usable answer. Use `sampler.map` to ask many at once."""
    for number in range(ATTEMPTS):
        reply = sampler.sample(Draw(request, number, session))
        if (answer := read_answer(reply.text, form)) is not None:
            return answer
    raise UnusableAnswer(f"{sampler.model.name} did not answer in the form asked for: {reply.text[:120]!r}")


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
