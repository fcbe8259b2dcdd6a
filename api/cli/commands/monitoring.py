import typer

from api.cli.options import Panel, Session, wire
from api.cli.output import JsonFlag, print_json, print_table, say

app = typer.Typer()


@app.command(rich_help_panel=Panel.OPERATE)
def monitoring(session: Session, as_json: JsonFlag = False) -> None:
    """Show how far the monitor has come in a session, and the probes and replays that it ran."""
    from api.monitor import followups

    found = followups.monitoring(wire().store, session)
    if as_json:
        print_json(found)
        return
    checked = "none" if found.checked is None else f"{found.checked:,} of {found.events:,}"
    say(f"Events checked against rules: {checked}")
    say(f"Compactions audited: {found.audited:,} of {found.compactions:,}")
    if found.followups:
        rows = (
            (each.compaction, each.kind, each.state, each.at, each.job, each.outcome)
            for each in found.followups
        )
        print_table(["compaction", "run", "state", "at", "job", "outcome"], rows)
