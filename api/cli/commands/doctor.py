import typer

from api.cli.flags import calls_model
from api.cli.options import Panel, wire
from api.cli.output import JsonFlag, plain, print_json, print_table, showing_progress
from probes.options import Options
from probes.work import Work

app = typer.Typer()

STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red", "skipped": "dim"}


@app.command(rich_help_panel=Panel.OPERATE)
@calls_model
def doctor(options: Options, as_json: JsonFlag = False) -> None:
    """Check the database, NATS and the model, which gets one short request. Exits 1 if one fails."""
    from api.services.doctor import diagnose

    with showing_progress() as progress:
        diagnosis = diagnose(Work(wire(), options.model_copy(update={"fresh": True}), progress))
    if as_json:
        print_json(diagnosis)
    else:
        rows = ((one.part, plain(one.state, STYLES[one.state]), one.detail) for one in diagnosis.findings)
        print_table(["Part", "State", "Detail"], rows)
    raise typer.Exit(0 if diagnosis.ok else 1)
