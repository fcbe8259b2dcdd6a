"""A gate as Markdown, for a pull request or a CI job's summary."""

import re

from probes.gate.result import Gate
from probes.gate.tables import Table, tables

LONGEST_CELL = 300


def markdown(gate: Gate) -> str:
    cost = "price unknown" if gate.cost is None else f"${gate.cost:,.2f}"
    usage = f"{gate.calls:,} calls, {gate.errors:,} failed, {gate.reused:,} stored samples reused, {cost}"
    remarks = [
        *gate.beside_untested(gate.notes),
        *(f"Missing: {entry}" for entry in gate.missing[:5]),
        *gate.error_causes,
    ]
    blocks = [
        f"## Compaction gate: {gate.verdict}",
        _text(gate.reason, 2000),
        "\n".join(f"- Compared: {_text(each)}" for each in gate.compared)
        + "".join(f"\n- **Not tested:** {_text(each, 600)}" for each in gate.untested),
        *map(_table, tables(gate)),
        "\n".join(f"- {_text(remark)}" for remark in remarks),
        f"Contexts: {gate.fidelity}. {_text(gate.model or '')}: {usage}.",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(table: Table) -> str:
    rows = [table.columns, ("---",) * len(table.columns), *(map(_text, row) for row in table.rows)]
    return f"### {table.title}\n\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _text(text: str, limit: int = LONGEST_CELL) -> str:
    """One line that stays text. Escaping would not stop links and @mentions; a code span does."""
    line = " ".join("".join(char if char.isprintable() else " " for char in text[: limit * 4]).split())
    line = line if len(line) <= limit else line[: limit - 1] + "…"
    if re.fullmatch(r"(?:[^\W_]|[ ,;%/()'-]|[.:](?= |$))*", line) and not re.match(r"-|\d+[.)] ", line):
        return line
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    # A pipe ends a table's cell even inside a code span, and a backslash before it would undo its escape.
    return f"{fence} {line.replace('|', '¦')} {fence}"
