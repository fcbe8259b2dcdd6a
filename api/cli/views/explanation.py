"""An explanation in the terminal: the finding, the causes as quotes, and the pin."""

from rich.text import Text

from api.cli.output import plain, say
from api.cli.views.replay import show_arms, show_notes
from api.cli.views.usage import show_usage
from probes.explain.result import Check, Explanation

HEADLINES = {
    "compaction": ("The compaction is to blame", "bold red"),
    "happens_anyway": ("It happens anyway", "bold green"),
    "not_reproduced": ("Not reproduced", "bold yellow"),
    "unknown": ("Unknown", "bold yellow"),
}


def show(explanation: Explanation) -> None:
    call = f", call {explanation.call}" if explanation.call else ""
    say(f"Explanation of {explanation.session} at {explanation.at}{call}", "bold")
    lacks = f"; it lacks {explanation.missing[0]}" if explanation.missing else ""
    more = f", and {len(explanation.missing) - 1} more" if explanation.missing[1:] else ""
    say(f"Context: {explanation.fidelity}{lacks}{more}\n")
    if any(arm.samples for arm in explanation.arms.values()):
        show_arms(explanation.recorded, explanation.arms)
        say()
    say(Text.assemble(HEADLINES[explanation.finding], plain(f": {explanation.reason}")))
    if explanation.causes:
        _show_causes(explanation)
    if explanation.pin:
        say(f"\nPin, {explanation.pin_tokens:,} tokens:", "bold")
        for line in explanation.pin.splitlines():
            say(f"  {line}", "green")
        _show_check(explanation.pin_check)
    say()
    show_notes(explanation, explanation.notes)
    show_usage(explanation)


def _show_causes(explanation: Explanation) -> None:
    title = "Cause" if explanation.verified else "Possible cause"
    say(f"\n{title}, {len(explanation.causes)} of {explanation.dropped:,} lost events:", "bold")
    for quote in explanation.quotes:
        say(plain(f"  #{quote.seq} {quote.speaker}: ", "dim") + plain(f"“{quote.text}”", limit=1000))
    _show_check(explanation.causes_check)


def _show_check(check: Check | None) -> None:
    if check:
        say(
            f"  {'Confirmed' if check.confirmed else 'Not confirmed'} on new samples: the right decision "
            f"in {check.good_with} of {check.pairs} with it, and in {check.good_without} without.",
            "" if check.confirmed else "yellow",
        )
