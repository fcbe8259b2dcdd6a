"""What the commands that may call a model do with their result."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import typer
from pydantic import BaseModel

from api.cli.model_options import ModelFlags
from api.cli.options import wire
from api.cli.output import print_json
from api.cli.views.usage import show_estimate

if TYPE_CHECKING:
    from api.work import ModelOptions, Work
    from replayer.estimate import Estimate

Request = TypeVar("Request", bound="ModelOptions")
Result = TypeVar("Result", bound=BaseModel)


def run_and_keep(
    kind: str, run: "Callable[[Request, Work], Result]", request: Request, flags: ModelFlags
) -> Result:
    """Run a job here and now, and keep its result for the web app."""
    from api import jobs

    with flags.work(wire()) as work:
        result = run(request, work)
    jobs.keep(work.wiring, kind, request, result)
    return result


def print_result(result: "Result | Estimate", as_json: bool, show: Callable[[Result], None]) -> Result:
    """A dry run ends here, so what returns is never an estimate."""
    from replayer.estimate import Estimate

    if isinstance(result, Estimate):
        print_json(result) if as_json else show_estimate(result)
        raise typer.Exit
    print_json(result) if as_json else show(result)
    return result
