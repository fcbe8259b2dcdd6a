import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from api.cli.flags import calls_model
from api.cli.options import Panel
from api.cli.output import errors, say
from probes.options import Options

app = typer.Typer()


@app.command(rich_help_panel=Panel.RECORD)
@calls_model
def demo(
    options: Options,
    serve: Annotated[bool, typer.Option("--serve", help="Then open the web app on the demo's data.")] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The web app's port. Default: any free one.")
    ] = 0,
    record: Annotated[
        Path | None, typer.Option(hidden=True, help="Add the model's samples to this file.")
    ] = None,
) -> None:
    """See a compaction change a decision, in a temporary ledger. Without --model it needs no key."""
    from api.cli.views.demo import Tour
    from api.demo.history import history
    from api.demo.recorded import SHIPPED, Recording
    from api.demo.stage import staged
    from ledger.settings import Settings

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the demo's server is stopped too.
    live, recording = options.model, None
    if not live:
        recording = Recording.read(SHIPPED)
        options = options.model_copy(update={"model": recording.model, "max_calls": 0})
    elif record:
        recording = Recording.read(record) if record.exists() else Recording(model=live)
    with staged(port, live, options.api_base or Settings.load().api_base) as stage:
        try:
            Tour(stage, options, recording).run()
        finally:
            if record and recording:
                recording.write(record)
        if serve:
            stage.wiring.store.append(history())
            url = f"{stage.url}/overview"
            say("\nSix weeks of made-up sessions were added, for the overview.")
            say(f"The web app is at {url}. Ctrl+C ends the demo and removes its ledger.", "bold")
            if errors.is_terminal:
                typer.launch(url)
            with suppress(KeyboardInterrupt):
                stage.server.wait()
