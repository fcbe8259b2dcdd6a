"""Read a ledger and run its analyses, from Python."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from inspect import Parameter, Signature
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel

from ledger.context import Context, History
from ledger.errors import bad_input
from ledger.progress import Progress, silent
from ledger.settings import Settings
from ledger.store import SessionInfo, Store
from ledger.wiring import Wiring
from probes.analysis import Analysis, load_analysis
from probes.catalog import COMMANDS
from probes.options import Selection, flag_of
from probes.work import Work


class SessionList(BaseModel):
    items: list[SessionInfo]
    next: None = None
    """The route's document has it, for its pages."""


class _Place(BaseModel):
    at: int | None
    history: History


class Ledger:
    """A ledger's database, with a method for each analysis: `replay`, `explain`, `gate`, `audit` and so on.

    Each takes its command's options as keywords, and returns the document that `--json` prints, as a
    pydantic model. Where the command takes a file, the method takes its path or the value itself.
    What would be exit code 2 raises `ledger.errors.LedgerError`.

    Args:
        url: A SQLAlchemy URL, such as `sqlite:///ledger.db`. Default: `TURNLEDGER_DB`.
        progress: Called during long work with what is being done, how much is done, and the total or None.
    """

    def __init__(self, url: str | None = None, *, progress: Progress = silent) -> None:
        settings = Settings.load()
        self._wiring = Wiring(settings.model_copy(update={"db": url}) if url else settings)
        self._progress = progress

    @property
    def store(self) -> Store:
        """The sessions and their events. The database is opened on first use."""
        return self._wiring.store

    def sessions(
        self,
        *,
        label: str | Sequence[str] | Mapping[str, Any] | None = None,
        agent: str | None = None,
        agent_model: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
    ) -> SessionList:
        """The sessions that match all that is given, in the order of their ids.

        Args:
            label: `KEY=VALUE`, several of them, or a mapping.
            agent: The agent's name.
            agent_model: A model that the session used.
            since: Last active since then: a span such as `7d`, or a date.
            until: Last active before then.
        """
        given = {"label": label, "agent": agent, "agent_model": agent_model, "since": since, "until": until}
        return SessionList(items=Selection.from_caller(given, self._wiring).filter.sessions(self.store))

    def context(self, session: str, at: int | None = None, history: History = "compacted") -> Context:
        """What the model saw.

        Args:
            session: The session's id, or its start.
            at: The moment after this event. Default: the end.
            history: `compacted`, `before` the latest compaction, or `full`.
        """
        with bad_input():
            place = _Place(at=at, history=history)
        return self.store.context(self.store.resolve(session), place.at, place.history)

    def close(self) -> None:
        self._wiring.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    if TYPE_CHECKING:

        def __getattr__(self, analysis: str) -> Callable[..., Any]: ...


def _method(name: str, analysis: Analysis[Any, Any]) -> Callable[..., Any]:
    fields = analysis.options.model_fields
    fields = {key: field for key, field in fields.items() if flag_of(field).name != "" or not field.exclude}
    leading = [key for key, field in fields.items() if flag_of(field).positional]

    def method(self: Ledger, *arguments: Any, **keywords: Any) -> Any:
        if len(arguments) > len(leading):
            raise TypeError(f"{name}() takes {len(leading)} positional argument(s); give the rest by name")
        given = dict(zip(leading, arguments, strict=False)) | keywords
        options = analysis.options.from_caller(given, self._wiring, self._progress)
        result = analysis.perform_and_keep(options, Work(self._wiring, options, self._progress))
        if isinstance(result, analysis.result):
            options.write_reports(result)
        return result

    own = [Parameter(key, Parameter.POSITIONAL_OR_KEYWORD, default=None) for key in leading]
    own += [Parameter(key, Parameter.KEYWORD_ONLY, default=None) for key in fields if key not in leading]
    method.__signature__ = Signature([Parameter("self", Parameter.POSITIONAL_ONLY), *own])  # type: ignore[attr-defined]
    method.__name__, method.__qualname__ = name, f"Ledger.{name}"
    described = "".join(f"\n    {each.name}: {fields[each.name].description}" for each in own)
    method.__doc__ = f"{analysis.summary}\n\nArgs:{described}"
    return method


for _command in COMMANDS:
    _name = _command.replace(" ", "_")
    setattr(Ledger, _name, _method(_name, load_analysis(_command)))
