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
    """In US dollars, before any saving from prompt caching; null where the model's price is unknown."""
    max_cost: float
    """The cap at which the run would stop."""
    notes: list[str] = []


def estimate(sampler: Sampler, planned: Iterable[tuple[Request, int]], notes: Iterable[str] = ()) -> Estimate:
    """`planned` gives each request with the number of times that it may be drawn."""
    model, budget = sampler.model, sampler.budget
    calls = input_tokens = output_tokens = 0
    for request, draws in planned:
        calls += draws
        input_tokens += draws * request.tokens
        output_tokens += draws * model.expected_output(request)
    if budget.max_calls is not None and calls > budget.max_calls:
        input_tokens = input_tokens * budget.max_calls // calls
        output_tokens = output_tokens * budget.max_calls // calls
        calls = budget.max_calls
    return Estimate(
        model=model.name,
        calls=calls,
        tokens=input_tokens + output_tokens,
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cost=model.price(input_tokens, output_tokens),
        max_cost=budget.cost_cap,
        notes=list(notes),
    )
