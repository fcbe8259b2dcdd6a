"""What a run with a model cost, or would cost."""

from typing import TYPE_CHECKING

from api.cli.output import say

if TYPE_CHECKING:
    from replayer.estimate import Estimate
    from replayer.usage import Usage


def show_estimate(estimate: "Estimate") -> None:
    say(f"Dry run on {estimate.model}: nothing was sent.", "bold")
    say(f"At most {estimate.calls:,} calls and about {estimate.tokens:,} tokens.")
    if estimate.cost is None:
        say("The model's price is unknown, so only --max-calls caps the cost.")
    else:
        say(f"Expected: ${estimate.expected_cost or 0:,.2f} for all of them, with prompt caching.")
        say(f"Ceiling: ${estimate.cost:,.2f}, with nothing cached and every reply as long as it may be.")
        say(f"The run stops at ${estimate.max_cost:g}.")
    for note in estimate.notes:
        say(note)


def show_usage(usage: "Usage") -> None:
    cost = "price unknown" if usage.cost is None else f"${usage.cost:,.4f}"
    counts = f"{usage.calls:,} calls, {usage.errors:,} failed, {usage.reused:,} stored samples reused"
    say(f"{usage.model}: {counts}, {cost}.", "dim")
    for cause in usage.error_causes:
        say(f"Error: {cause}", "yellow")
    if usage.out_of_budget:
        say(f"Stopped early: {usage.out_of_budget}.", "yellow")
