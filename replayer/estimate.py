"""What a run would send and cost, found without sending anything."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel

from replayer.request import Request
from replayer.sampler import Sampler


class Estimate(BaseModel):
    dry_run: Literal[True] = True
    model: str
    calls: int
    """At most: a verdict often comes sooner, and stored samples are reused."""
    tokens: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """The most that the calls can cost, in US dollars: nothing cached, and each reply as long as it may be.

    Null where a model's price is unknown.
    """
    expected_cost: float | None = None
    """If all the calls are made, with prompt caching and replies of the usual length."""
    max_cost: float
    """The cap at which the run would stop."""
    notes: list[str] = []


def estimate(sampler: Sampler, planned: Iterable[tuple[Request, int]], notes: Iterable[str] = ()) -> Estimate:
    """`planned` gives each request with the number of times that it may be drawn."""
    calls = input_tokens = output_tokens = 0
    expected, dearest, priced = 0.0, list[tuple[float, int]](), sampler.model.priced
    for request, draws in planned:
        model, tokens = request.model or sampler.model, request.tokens
        output = model.expected_output(request)
        calls += draws
        input_tokens += draws * tokens
        output_tokens += draws * output
        priced &= model.priced
        first, later = (model.price(tokens, output, cached=cached) or 0.0 for cached in (False, True))
        expected += first + (draws - 1) * later if draws else 0.0
        dearest.append(
            (model.price(tokens, model.most_output(request) or model.window or output) or 0.0, draws)
        )
    allowed = calls if sampler.budget.max_calls is None else min(calls, sampler.budget.max_calls)
    ceiling, left = 0.0, allowed
    for price, draws in sorted(dearest, reverse=True):
        ceiling += price * min(draws, left)
        left -= min(draws, left)
    input_tokens, output_tokens = (each * allowed // max(calls, 1) for each in (input_tokens, output_tokens))
    return Estimate(
        model=sampler.model.name,
        calls=allowed,
        tokens=input_tokens + output_tokens,
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cost=ceiling if priced else None,
        expected_cost=expected * allowed / max(calls, 1) if priced else None,
        max_cost=sampler.budget.cost_cap,
        notes=list(notes),
    )
