"""Advice in the terminal, and its compactor as a file."""

import shlex
from pathlib import Path

import yaml

from api.cli.output import plain, print_table, say, warn
from ledger.errors import BadInput
from probes.advice.proposal import Advice, FailureGroup

MOST_SESSIONS = 20


def show_advice(advice: Advice, file: Path | None) -> None:
    if not advice.groups:
        say("There is no failure to learn from. Run `turnledger gate`, `replay` or `probes run` first.")
        return
    print_table(["Problem", "Failures", "Confirmed", "Sessions", "Example"], map(_row, advice.groups))
    for title, changes in (
        ("Add to the compaction instruction", advice.instruction),
        ("Require these fields in a summary", advice.fields),
        ("Keep the results of these tools", advice.keep_tools),
    ):
        if changes:
            say(f"\n{title}", "bold")
        for change in changes:
            say(plain("  + ", "green") + plain(change, limit=300))
    say()
    if advice.compactor and not file:
        say("Give --out advised.yaml to write this compactor.")
    elif advice.compactor and advice.held_out:
        say("Test it on sessions that it did not learn from:", "bold")
        command = ["turnledger", "gate", "--compactor", str(file), "--", *advice.held_out[:MOST_SESSIONS]]
        say(f"  {shlex.join(command)}")
    for note in advice.notes:
        say(f"Note: {note}", "yellow")


def write_compactor(advice: Advice, file: Path) -> None:
    if advice.compactor is None:
        warn(f"There is nothing to change, so {file} was not written.")
        return
    fields = advice.compactor.model_dump(exclude_unset=True, exclude_none=True)
    try:
        file.write_text(yaml.dump(fields, Dumper=_Readable, sort_keys=False, allow_unicode=True), "utf-8")
    except OSError as error:
        raise BadInput(f"cannot write {file}: {error.strerror}") from None
    warn(f"Wrote {file}.")


class _Readable(yaml.SafeDumper):
    """Writes a prompt as a block of lines, for a person to edit."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def _row(group: FailureGroup) -> list[object]:
    first = group.examples[0]
    example = plain(f"{first.session} #{first.seq} ({first.source}): ", "dim") + plain(first.quote, limit=100)
    return [group.problem, group.failures, group.confirmed, group.sessions, example]
