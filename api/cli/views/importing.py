"""What an import did."""

from typing import TYPE_CHECKING

from api.cli.output import say, warn

if TYPE_CHECKING:
    from ledger.importers import ImportReceipt

SESSIONS_SHOWN = 10
PROBLEMS_SHOWN = 50


def print_receipt(receipt: "ImportReceipt") -> None:
    known = f"; {receipt.duplicates:,} were already there" if receipt.duplicates else ""
    say(f"Stored {receipt.stored:,} event(s) in {len(receipt.sessions):,} session(s){known}.")
    for session in receipt.sessions[:SESSIONS_SHOWN]:
        say(f"  {session}")
    if more := receipt.sessions[SESSIONS_SHOWN:]:
        say(f"  and {len(more):,} more; `turnledger sessions` lists them")
    if receipt.skipped:
        say(f"Skipped {len(receipt.skipped):,} file(s) in no known format, such as {receipt.skipped[0]}")
    _print_problems(receipt)


def print_news(receipt: "ImportReceipt") -> None:
    if receipt.stored:
        say(f"Stored {receipt.stored:,} new event(s): {', '.join(receipt.sessions[:SESSIONS_SHOWN])}")
    _print_problems(receipt)


def _print_problems(receipt: "ImportReceipt") -> None:
    for refused in receipt.rejected[:PROBLEMS_SHOWN]:
        line = "" if refused.line is None else f", line {refused.line}"
        index = "" if refused.index is None else f", index {refused.index}"
        warn(f"{refused.file}{line}{index}: {refused.reason}")
    if more := receipt.rejected[PROBLEMS_SHOWN:]:
        warn(f"and {len(more):,} more; --json lists them")
    for warning in receipt.warnings[:PROBLEMS_SHOWN]:
        warn(warning)
    if others := receipt.warnings[PROBLEMS_SHOWN:]:
        warn(f"and {len(others):,} more warnings; --json lists them")
