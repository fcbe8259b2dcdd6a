from typing import TYPE_CHECKING, Annotated

import typer

from api.cli.html_option import HtmlFile, write_html
from api.cli.model_options import ModelFlags, calls_model
from api.cli.options import AllFlag, MeaningsFile, Panel, wire
from api.cli.output import JsonFlag
from api.cli.results import print_result
from ledger.errors import BadInput

if TYPE_CHECKING:
    from api.work import Work
    from probes.audit import Audit

app = typer.Typer()


@app.command(rich_help_panel=Panel.JUDGE)
@calls_model
def audit(
    flags: ModelFlags,
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SESSION|PATH]...", help="Session ids, files or folders.", show_default=False
        ),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(
            help="Compactions since then, such as 7d. Alone: of your Claude Code, Codex and pi sessions."
        ),
    ] = None,
    every: AllFlag = False,
    meanings: MeaningsFile = None,
    limit: Annotated[int, typer.Option(min=1, help="The usual number of items for a compaction.")] = 10,
    html: HtmlFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Show which standing instructions each compaction kept, weakened or lost. Only --model calls a model."""
    from api.cli.audit_targets import Targets, is_since, moment
    from api.cli.views.audit import show_audit
    from api.services.audit import audit_logs, judge_logs, meanings_in
    from ledger.importers import discover
    from probes.audit import Audit

    if not (names or since or every):
        raise BadInput("name a session or a file, or give --since 7d for your recent coding sessions")
    start, required, targets = moment(since) if since else None, meanings_in(meanings), Targets(wire())
    for name in dict.fromkeys(names or ()):
        targets.add(name)
    if every:
        targets.sessions = targets.wiring.store.session_ids()
    elif not names:
        targets.found = discover(start)
    with flags.work(targets.wiring) as work:
        logs = targets.logs(work.progress)
        result = judge_logs(logs, required, work) if flags.model else audit_logs(logs, required, limit)
    if isinstance(result, Audit):
        if flags.model:
            _keep(work, targets.sessions, result)
        result.warnings = targets.warnings
        result.compactions = [each for each in result.compactions if not start or is_since(each.time, start)]
    report = print_result(result, as_json, show_audit)
    write_html(html, "audit", report)
    raise typer.Exit(1 if report.failed else 2 if report.errors or report.out_of_budget else 0)


def _keep(work: "Work", sessions: list[str], result: "Audit") -> None:
    """Keep what the model found in stored sessions, for `advise` and the web app. Files leave no trace."""
    from api import jobs
    from api.jobs.kinds.audit import Request

    stored = set(sessions)
    if found := [each for each in result.compactions if each.session in stored]:
        request = Request(sessions=sorted({each.session for each in found}), **dict(work.options))
        jobs.keep(work.wiring, "audit", request, result.model_copy(update={"compactions": found}))
