"""A gate's options, from a request, from flags, or from a suite file that is committed beside the agent."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ledger.errors import BadInput
from ledger.progress import Progress, silent
from ledger.wiring import Wiring
from probes.audit.options import MeaningOptions
from probes.comparison.options import SamplingOptions
from probes.gate.against import CURRENT
from probes.gate.junit import junit
from probes.gate.markdown import markdown
from probes.gate.result import Gate, Place
from probes.gate.suite import load_suite
from probes.options import Flag, Selection, as_list, local
from probes.reconstruction import Probe, load_probes
from replayer.arms import ARM_NAMES
from replayer.compactors import Compactor, Recipe, as_compactor, built_in, load_compactor
from replayer.compactors.loading import RECORDED

Question = Annotated[str, Field(min_length=1, max_length=10_000)]


class GivenPoint(Place, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    at: int = Field(ge=0)
    ask: Question | None = None


def _recipe(given: Any) -> Any:
    """None stands for the recorded compactions."""
    if not isinstance(given, str):
        return given
    if given != "recorded" and not built_in(given):
        raise ValueError("expected recorded, keep-last:N, mask-results:N or a recipe such as {prompt: …}")
    return built_in(given)


def _current(given: Any) -> Any:
    return given if given is None else _recipe(given) or RECORDED


def _load_compactors(given: list[Any]) -> list[Any]:
    return [load_compactor(str(each)) if isinstance(each, str | Path) else each for each in given]


class GateOptions(MeaningOptions, SamplingOptions, Selection, coerce_numbers_to_str=True):
    suite: Path | None = local("A suite file. Options override its fields.")
    points: Annotated[list[GivenPoint], Flag("")] = Field(
        [], max_length=10_000, description="Points to test, each with `session`, `at` and `ask`."
    )
    compactors: Annotated[
        list[Annotated[Recipe | None, BeforeValidator(_recipe, Recipe | str | None)]],
        Flag("compactor", _load_compactors, repeats=True),
    ] = Field(
        [],
        max_length=20,
        description="Compact again with keep-last:N, mask-results:N, a prompt file, a .yaml recipe or "
        "FILE.py:function. The default, `recorded`, is what happened.",
    )
    against: Annotated[
        Annotated[Recipe | Literal["recorded"] | None, BeforeValidator(_current, Recipe | str | None)],
        Flag(read=lambda given: load_compactor(str(given)) or RECORDED, metavar="CURRENT"),
    ] = Field(None, description="Ask only that it is no worse than this compactor, such as `recorded`.")
    current_function: Annotated[Any, Flag("")] = local("`against`, where that is Python code.")
    functions: Annotated[list[Any], Flag("")] = local("The compactors that are Python code.", [])
    threshold: int | None = Field(
        None, ge=1, description="Tokens between cuts in a session with no compaction. Default: halfway."
    )
    ask: Annotated[list[Question], BeforeValidator(as_list), Flag(repeats=True)] = Field(
        [], max_length=100, description="Add a challenge question as a point."
    )
    probes: Annotated[list[Probe], Flag(read=load_probes, metavar="FILE")] = Field(
        [], max_length=10_000, description="Reviewed probes, besides the ledger's."
    )
    per_compaction: int = Field(
        3, ge=1, le=30, description="Points after each compaction, besides its violations."
    )
    max_points: int | None = Field(
        None, ge=1, le=10**6, description="Test at most this many points, the riskiest."
    )
    junit: Path | None = local("Write JUnit XML to this file.")
    markdown: Path | None = local("Write a Markdown report to this file.")

    @classmethod
    def from_caller(cls, given: Mapping[str, Any], wiring: Wiring, progress: Progress = silent) -> Self:
        fields = cls.read_flags(given)
        if fields.get("all") and fields.get("sessions"):
            raise BadInput("name one or more sessions, or give --all or --suite")
        if compactors := fields.get("compactors"):
            fields["functions"] = [each for each in compactors if not isinstance(each, Recipe | dict | None)]
            fields["compactors"] = [each for each in compactors if each not in fields["functions"]]
        if not isinstance(fields.get("against"), Recipe | dict | str | None):
            fields |= {"current_function": fields["against"], "against": None}
        if suite := fields.get("suite"):
            fields = load_suite(Path(suite), cls, wiring.store, progress) | fields
        return cls.validated(fields)

    @cached_property
    def candidates(self) -> list[Compactor | None]:
        """Each under a name of its own, since results are told apart by name. None is `recorded`."""
        taken: set[str] = {*ARM_NAMES, "recorded", CURRENT}
        found: list[Compactor | None] = []
        for number, compactor in enumerate([*self.compactors, *map(as_compactor, self.functions)], 1):
            if compactor in found:
                continue
            if isinstance(compactor, Recipe) and compactor.name in taken:
                compactor = compactor.model_copy(update={"name": f"{compactor.name} ({number})"})
            elif compactor and compactor.name in taken:
                raise BadInput(f"two compactors are named {compactor.name}; rename one")
            taken.add(compactor.name if compactor else "recorded")
            found.append(compactor)
        return found or [None]

    @cached_property
    def current(self) -> list[Compactor | None]:
        """The compactor of `--against`, if there is one."""
        if self.current_function is not None:
            return [as_compactor(self.current_function)]
        return [] if self.against is None else [self.against if isinstance(self.against, Recipe) else None]

    @property
    def alters_histories(self) -> bool:
        return any([*self.candidates, *self.current])

    @property
    def implies_all(self) -> bool:
        return super().implies_all and not self.points

    def check(self, wiring: Wiring) -> None:
        super().check(wiring)
        for point in self.points:
            if point.at > (events := wiring.store.session(point.session).events):
                raise BadInput(f"{point}: the session has only {events} events")

    def reports(self, result: Gate) -> Iterator[tuple[Path, bytes]]:
        for file, render in ((self.junit, junit), (self.markdown, markdown)):
            if file:
                file.parent.mkdir(parents=True, exist_ok=True)
                yield file, render(result).encode()

    @model_validator(mode="after")
    def _names_sessions(self) -> Self:
        if not (self.sessions or self.all or self.points):
            raise ValueError("name one or more sessions or points, or give --all or --suite")
        if self.current and not (self.compactors or self.functions):
            raise ValueError("--against needs a --compactor to compare with it")
        return self
