"""A gate in the terminal, and in files for CI."""

from pathlib import Path

from api.cli.output import plain, print_table, say
from api.cli.views.replay import STYLES, show_verdict
from api.cli.views.usage import show_usage
from probes.gate.document import Gate
from probes.gate.junit import junit
from probes.gate.markdown import markdown
from probes.gate.tables import tables


def show_gate(gate: Gate) -> None:
    styles = STYLES | {"changed": STYLES["fail"], "suspicious": STYLES["inconclusive"]}
    for table in tables(gate):
        rows = ([plain(cell, styles.get(cell, ""), limit=200) for cell in row] for row in table.rows)
        print_table(table.columns, rows, table.title)
        say()
    show_verdict(gate.verdict, gate.reason, gate.notes)
    if gate.missing:
        say(f"Contexts: {gate.fidelity}. Missing: {'; '.join(gate.missing[:3])}", "dim")
    show_usage(gate)


def write_reports(gate: Gate, junit_file: Path | None, markdown_file: Path | None) -> None:
    for file, render in ((junit_file, junit), (markdown_file, markdown)):
        if file:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(render(gate), encoding="utf-8")
