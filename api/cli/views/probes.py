"""Probes in the terminal: lists, results, and the review of one."""

from collections import Counter

import typer
from rich.prompt import Prompt

from api.cli.output import console, plain, print_table, say
from api.cli.views.usage import show_usage
from ledger.store import Store
from probes.reconstruction import Probe, ProbeResult
from probes.reconstruction.derive import event_text
from probes.reconstruction.probe import Edit
from probes.reconstruction.run import ProbeRun


def show_probes(probes: list[Probe]) -> None:
    if not probes:
        say("No probes. `turnledger probes generate SESSION` derives them; --model adds more.")
        return
    rows = (
        (
            each.id,
            each.session,
            each.kind,
            each.review,
            each.question,
            each.answer,
            ", ".join(map(str, each.sources)),
        )
        for each in sorted(probes, key=lambda probe: (probe.session, probe.sources))
    )
    width = max(len(each.id) for each in probes)
    print_table(
        ["probe", "session", "kind", "review", "question", "answer", "events"], rows, first_width=width
    )


def show(run: ProbeRun) -> None:
    if not run.items:
        say("No probe holds at a compaction. `turnledger probes generate SESSION --model M` writes some.")
        return
    rows = (
        (each.id, each.at, _label(each), each.question, each.answer, plain(_detail(each), limit=200))
        for each in run.items
    )
    print_table(["probe", "at", "outcome", "question", "expected", "reply"], rows)
    counts = Counter(map(_label, run.items))
    say(", ".join(f"{count} {label}" for label, count in counts.most_common()) + ".", "bold")
    if baselines := sorted({each.baseline for each in run.items if each.baseline}):
        say(f"Control: the {' or '.join(baselines)} history. A probe that fails there too is invalid.", "dim")
    for missing in dict.fromkeys(missing for each in run.items for missing in each.missing[:3]):
        say(f"Missing from the context: {missing}", "dim")
    show_usage(run)


def ask_reviewer(probe: Probe, store: Store) -> Edit | None:
    say(f"\n{probe.id}, {probe.kind}, session {probe.session}", "bold")
    with store.log(probe.session) as log:
        for seq, event in log.by_seq(probe.sources[:3]).items():
            say(plain(f"Event {seq}: {event_text(event) or event.data}", "dim", limit=300))
    say(f"Question: {probe.question}\nAnswer: {probe.answer}")
    match Prompt.ask("accept, edit, reject, skip or quit", choices=[*"aersq"], console=console):
        case "a":
            return Edit(review="accepted")
        case "r":
            return Edit(review="rejected")
        case "e":
            question = Prompt.ask("Question (empty keeps it)", console=console)
            answer = Prompt.ask("Answer (empty keeps it)", console=console)
            return Edit(review="accepted", question=question or None, answer=answer or None)
        case "q":
            raise typer.Exit
    return None


def _label(result: ProbeResult) -> str:
    return (result.outcome or ("skipped" if result.skipped else "error")).replace("_", " ")


def _detail(result: ProbeResult) -> str | None:
    return (
        result.error
        or result.skipped
        or (result.baseline_reply if result.outcome == "invalid" else result.reply)
    )
