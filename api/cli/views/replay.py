"""A replay in the terminal: the arms side by side."""

from collections.abc import Iterable, Iterator

from rich.text import Text

from api.cli.output import plain, print_table, say
from api.cli.views.usage import show_usage
from probes.comparison.results import ArmChange, ArmResult, Decided
from probes.replay.result import Replay
from probes.result import Result

MOST_MISSING = 5


def show(replay: Replay) -> None:
    say(f"Replay of {replay.session} at {replay.at}", "bold")
    say(f"Context: {replay.fidelity}")
    for entry in replay.missing[:MOST_MISSING]:
        say(f"  missing: {entry}", "dim")
    if len(replay.missing) > MOST_MISSING:
        say(f"  and {len(replay.missing) - MOST_MISSING} more; --json lists them", "dim")
    if not replay.skipped:
        say()
        show_arms(replay.recorded, replay.arms)
    say()
    show_changes(replay.changes)
    show_notes(replay, replay.notes)
    show_usage(replay)


def show_arms(recorded: Decided | None, arms: dict[str, ArmResult]) -> None:
    print_table(["Decision", "recorded", *arms], [*_decisions(recorded, arms), *_figures(recorded, arms)])


def show_changes(changes: Iterable[ArmChange]) -> None:
    for change in changes:
        lead = f"{change.arm}, {change.axis}{'' if change.confirmed else ' (not confirmed)'}: "
        say(plain(lead, "bold") + plain(change.detail, limit=300))


def show_notes(result: Result, notes: Iterable[str]) -> None:
    for note in result.beside_untested(notes):
        say(f"Note: {note}", "yellow")


def _decisions(recorded: Decided | None, arms: dict[str, ArmResult]) -> Iterator[list[object]]:
    counts = [{each.key: each.count for each in arm.decisions} for arm in arms.values()]
    shown = {each.key: each for arm in reversed(arms.values()) for each in arm.decisions}
    if recorded:
        shown.setdefault(recorded.key, recorded)
    for key in sorted(shown, key=lambda key: [-each.get(key, 0) for each in counts]):
        cells = (f"{each.get(key, 0)}/{arm.samples}" for each, arm in zip(counts, arms.values(), strict=True))
        yield [_described(shown[key]), "✓" if recorded and recorded.key == key else "", *cells]


def _described(decided: Decided) -> Text:
    text = plain(decided.label if decided.calls else f"reply: “{decided.text}”", limit=160)
    remarks = [
        *(f"breaks {id}" for id in decided.broken),
        *(f"takes up rejected {option}" for option in decided.rejected),
        *(["already done"] if decided.repeats else []),
        *(["undecided"] if decided.undecided else []),
    ]
    return Text.assemble(text, " ", plain(f"[{'; '.join(remarks)}]", "red", 160)) if remarks else text


def _figures(recorded: Decided | None, arms: dict[str, ArmResult]) -> Iterator[list[object]]:
    results = list(arms.values())
    yield []
    for counts in zip(*(arm.rules for arm in results), strict=True):
        id = counts[0].id
        cells = (plain(f"{n.passed} · {n.fail} · {n.na}", "red" if n.fail else "") for n in counts)
        yield [f"rule {id} (pass · fail · n/a)", "fail" if recorded and id in recorded.broken else "", *cells]
    if results[0].rules:
        yield ["SRD replies", "", *(arm.srd for arm in results)]
    yield ["agrees with itself", "", *("" if a.agreement is None else f"{a.agreement:.0%}" for a in results)]
    if any(arm.lookups.steps for arm in results):
        yield ["look-ups fed back", "", *map(_lookups, results)]
    if any(arm.errors for arm in results):
        yield ["errors", "", *(arm.errors for arm in results)]
    yield ["request tokens, estimated", "", *(f"{arm.tokens:,}" for arm in results)]


def _lookups(arm: ArmResult) -> str:
    cost = f", ${arm.lookups.cost:.4f}" if arm.lookups.cost else ""
    return f"{arm.lookups.steps} ({arm.lookups.tokens:,} tokens{cost})"
