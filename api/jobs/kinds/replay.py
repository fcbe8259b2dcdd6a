"""Replay one branch point."""

from dataclasses import fields
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from api.jobs.compare_options import CompareOptions, check_point
from api.work import Work
from ledger.wiring import Wiring
from probes.comparison.points import chosen_point
from probes.replay import Plan, Replay, estimate_replay, replay
from replayer.arms import ArmName
from replayer.estimate import Estimate


def _arm_names(given: Any) -> Any:
    names = given.split(",") if isinstance(given, str) else given
    if isinstance(names, list) and all(isinstance(name, str) for name in names):
        names = [name.strip().lower() for name in names if name.strip()]
        if not names or len(set(names)) < len(names):
            raise ValueError("name each arm once, such as full,compacted")
    return names


class Request(CompareOptions, title="ReplayRequest"):
    session: str
    at: int | None = Field(None, ge=0, description="Default: the first choice after the latest compaction.")
    arms: Annotated[list[ArmName] | None, BeforeValidator(_arm_names)] = None
    ask: str | None = Field(None, min_length=1, description="A question that the user puts at this point.")
    schemas: int = Field(20, ge=1, le=20, description="How many tools the diluted and padded arms add.")


def check(request: Request, wiring: Wiring) -> None:
    check_point(wiring, request.session, request.at)


def run(request: Request, work: Work) -> Replay | Estimate:
    point = chosen_point(work.wiring.store.load(request.session), request.at, request.setup, request.ask)
    plan = Plan(**request.model_dump(include={field.name for field in fields(Plan)}))
    return (estimate_replay if request.dry_run else replay)(work.sampler, point, plan)
