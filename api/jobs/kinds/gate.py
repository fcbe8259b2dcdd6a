"""Gate a set of sessions or points."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from api.jobs.compare_options import CompareOptions
from api.jobs.fields import Meanings, Sessions, as_list
from api.services.audit import meanings_in
from api.work import Work
from ledger.errors import BadInput
from ledger.wiring import Wiring
from probes.gate.document import Gate, Place
from probes.gate.plan import Plan
from probes.gate.run import estimate_gate, run_gate
from probes.reconstruction import Probe
from replayer.arms import ARM_NAMES
from replayer.compactors import Compactor, Recipe, built_in
from replayer.estimate import Estimate

Question = Annotated[str, Field(min_length=1, max_length=10_000)]


class GivenPoint(Place):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    at: int = Field(ge=0)
    ask: Question | None = None


def _recipe(given: Any) -> Any:
    """None stands for the recorded compactions."""
    if not isinstance(given, str):
        return given
    if given != "recorded" and not built_in(given):
        raise ValueError("expected recorded, keep-last:N, mask-results:N or a recipe such as {prompt: …}")
    return built_in(given)


class Request(CompareOptions, title="GateRequest", coerce_numbers_to_str=True):
    sessions: Sessions = Field([])
    all: bool = False
    points: list[GivenPoint] = Field([], max_length=10_000)
    ask: Annotated[list[Question], BeforeValidator(as_list)] = Field([], max_length=100)
    probes: list[Probe] = Field([], max_length=10_000, description="Besides the accepted ones in the ledger.")
    meanings: Meanings = None
    compactors: list[Annotated[Recipe | None, BeforeValidator(_recipe, Recipe | str | None)]] = Field(
        [], max_length=20, description="Default: the recorded compactions."
    )
    threshold: int | None = Field(
        None, ge=1, description="Tokens between cuts, in a session with no compaction."
    )
    per_compaction: int = Field(3, ge=1, le=30)
    max_points: int | None = Field(None, ge=1, le=10**6)

    @model_validator(mode="after")
    def _has_subjects(self) -> Self:
        if not (self.sessions or self.all or self.points):
            raise ValueError("name one or more sessions or points, or ask for all")
        return self


def check(request: Request, wiring: Wiring) -> None:
    for session in dict.fromkeys(request.sessions):
        wiring.store.session(session)
    for point in request.points:
        if point.at > (events := wiring.store.session(point.session).events):
            raise BadInput(f"{point}: the session has only {events} events")


def run(request: Request, work: Work, functions: Sequence[Compactor] = ()) -> Gate | Estimate:
    """`functions` are compactors in Python. Only a command can give them."""
    check(request, work.wiring)
    store = work.wiring.store
    plan = Plan(
        sessions=store.session_ids() if request.all else request.sessions,
        points=request.points,
        ask=request.ask,
        probes=request.probes,
        meanings=meanings_in() if request.meanings is None else request.meanings,
        compactors=_distinct([*request.compactors, *functions]) or [None],
        setup=request.setup,
        **request.model_dump(
            include={
                "threshold",
                "per_compaction",
                "max_points",
                "samples",
                "budget",
                "judge",
                "alpha",
                "margin",
            }
        ),
    )
    return (estimate_gate if request.dry_run else run_gate)(store, work.sampler, plan)


def _distinct(compactors: list[Compactor | None]) -> list[Compactor | None]:
    """Each under a name of its own, since results are told apart by name."""
    taken: set[str] = {*ARM_NAMES, "recorded"}
    found: list[Compactor | None] = []
    for number, compactor in enumerate(compactors, 1):
        if compactor in found:
            continue
        if isinstance(compactor, Recipe) and compactor.name in taken:
            compactor = compactor.model_copy(update={"name": f"{compactor.name} ({number})"})
        elif compactor and compactor.name in taken:
            raise BadInput(f"two compactors are named {compactor.name}; rename one")
        taken.add(compactor.name if compactor else "recorded")
        found.append(compactor)
    return found
