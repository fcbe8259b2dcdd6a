"""The one definition of an analysis. Its command, route, job, form and `Ledger` method derive from it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Generic, Literal, TypeVar

from pydantic import ValidationError

from ledger.errors import LedgerError
from probes import jobs
from probes.catalog import COMMANDS
from probes.options import Options
from probes.result import Result
from probes.work import Work
from replayer.estimate import Estimate

Given = TypeVar("Given", bound=Options)
Found = TypeVar("Found", bound=Result)


@dataclass(frozen=True)
class Analysis(Generic[Given, Found]):
    name: str
    """The kind of its stored jobs, so it never changes. Its two views are named for it too."""
    title: str
    summary: str
    route: str
    options: type[Given]
    result: type[Found]
    run: Callable[[Given, Work], Found]
    estimate: Callable[[Given, Work], Estimate | Found]
    """What `dry_run` gives. Work that needs no model may give its result."""
    without_model: Literal["read", "write"] | None = None
    """What it does to the ledger, if its route answers at once where no model is called."""
    to_keep: Callable[[Given, Found], Found | None] = lambda _, result: result
    """The part of a result that is stored as a finished job, for the web app and for `advise`."""
    section: str = "Checks"
    """The web app's list of runs that shows it."""
    panel: str = "Judge"
    """Its group in `turnledger --help`."""

    def perform(self, options: Given, work: Work) -> Found | Estimate:
        options.complete_ids(work.wiring)
        options.check(work.wiring)
        return (self.estimate if options.dry_run else self.run)(options, work)

    def perform_and_keep(self, options: Given, work: Work) -> Found | Estimate:
        try:
            result = self.perform(options, work)
        except LedgerError as error:
            # A run that got as far as the model is worth a row. One on files leaves no trace.
            if work.has_sampler and not (options.dry_run or options.reads_files):
                with suppress(LedgerError):
                    jobs.keep(work.wiring, self.name, options, error, work.started)
            raise
        if not (options.dry_run or isinstance(result, Estimate)) and (kept := self.to_keep(options, result)):
            jobs.keep(work.wiring, self.name, options, kept, work.started)
        return result

    def result_of(self, job: jobs.Job) -> Found | Estimate | None:
        """None without a result, and for one that another version stored in another form."""
        try:
            return (Estimate if "dry_run" in (job.result or ()) else self.result).model_validate(job.result)
        except ValidationError:
            return None


def load_analysis(command: str) -> Analysis[Any, Any]:
    analysis: Analysis[Any, Any] = resolve_name(COMMANDS[command])
    return analysis


def analyses() -> dict[str, Analysis[Any, Any]]:
    """Every analysis, by its name."""
    return {each.name: each for each in map(load_analysis, COMMANDS)}
