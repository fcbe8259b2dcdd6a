"""A job as the pages show it, and the form that starts one."""

from typing import Any, NamedTuple, get_args

from probes.analysis import Analysis, analyses
from probes.comparison.options import PointOptions
from probes.jobs import Job
from probes.options import flag_of
from probes.result import Result
from replayer.estimate import Estimate

IN_VIEW = ("model", "arms", "samples", "max_cost")
"""A form's other fields are folded away."""


class Input(NamedTuple):
    name: str
    label: str
    hint: str
    placeholder: str
    type: str
    choices: list[str]


def title_of(kind: str) -> str:
    return analyses()[kind].title if kind in analyses() else kind


def document_of(job: Job) -> Result | Estimate | None:
    return analyses()[job.kind].result_of(job) if job.kind in analyses() else None


def outcome_of(job: Job) -> str:
    """One word for a list."""
    return document.outcome if isinstance(document := document_of(job), Result) else job.state


def point_analyses() -> dict[str, Analysis[Any, Any]]:
    found = {name: each for name, each in analyses().items() if issubclass(each.options, PointOptions)}
    return dict(sorted(found.items(), key=lambda item: item[1].panel))  # Judge, and then repair.


def inputs_of(analysis: Analysis[Any, Any]) -> list[Input]:
    """The options that a person can type. The page itself gives the session and the point."""
    found = []
    for name, field in analysis.options.model_fields.items():
        if not (field.exclude or flag_of(field).read or name in ("session", "at", "dry_run")):
            kinds = {field.annotation, *get_args(field.annotation)}
            type = "checkbox" if bool in kinds else "number" if kinds & {int, float} else "text"
            label = field.title or name.replace("_", " ").capitalize()
            choices = [",".join(each) for each in field.examples or ()]
            hint = field.description or ""
            default = str(field.default or hint.partition("Default: ")[2].rstrip("."))
            found.append(Input(name, label, hint, default, type, choices))
    return found
