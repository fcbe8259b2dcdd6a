from typing import Annotated

import typer

from api.cli.options import Panel, wire
from api.cli.output import JsonFlag, print_json, print_table, say, warn

app = typer.Typer()

Source = Annotated[
    str | None,
    typer.Option(metavar="RUN", help="Use a decay run's limits: latest, a job's id, or a JSON file."),
]


@app.command(rich_help_panel=Panel.OPERATE)
def limits(
    adopt: Source = None,
    clear: Annotated[bool, typer.Option("--clear", help="Drop those adopted so far.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show or change the depths and token budgets past which the monitor raises an alert."""
    from api.monitor.limits import adopt_limits, adopted_limits
    from api.monitor.settings import MonitorSettings
    from api.paging import Page

    wiring, settings = wire(), MonitorSettings.load()
    found = adopt_limits(wiring, adopt, clear) if adopt is not None or clear else adopted_limits(wiring.store)
    if as_json:
        print_json(Page(items=found))
    elif found:
        rows = (
            (each.rule, each.model, each.depth and f"{each.depth} {each.unit}s", each.tokens, each.source)
            for each in found
        )
        print_table(["rule", "model", "depth", "tokens", "from"], rows)
    else:
        say("No limits are adopted. Run `turnledger decay`, then `turnledger limits --adopt latest`.")
    for name in ("monitor_decay", "monitor_depth", "monitor_tokens"):
        if getattr(settings, name):
            warn(f"TURNLEDGER_{name.upper()} is set, and comes before these.")
