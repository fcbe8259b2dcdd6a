"""A gate in the terminal."""

from api.cli.output import plain, print_table, say
from api.cli.views.replay import show_notes
from api.cli.views.usage import show_usage
from api.cli.views.verdict import STYLES
from probes.gate.result import Gate
from probes.gate.tables import tables


def show(gate: Gate) -> None:
    styles = STYLES | {
        "changed": STYLES["fail"],
        "suspicious": STYLES["inconclusive"],
        "not tested": "yellow",
    }
    for table in tables(gate):
        rows = ([plain(cell, styles.get(cell, ""), limit=200) for cell in row] for row in table.rows)
        print_table(table.columns, rows, table.title)
        say()
    show_notes(gate, gate.notes)
    if gate.missing:
        say(f"Contexts: {gate.fidelity}. Missing: {'; '.join(gate.missing[:3])}", "dim")
    show_usage(gate)
