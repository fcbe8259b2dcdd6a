"""The form that starts an analysis at a branch point. Its fields are the analysis's options."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple, get_args

import yaml

from ledger.codec import Json
from ledger.errors import BadInput, bad_input
from ledger.files import fields_of
from ledger.rules.loading import rules_in
from ledger.wiring import Wiring
from ledger.yaml_reader import parse_yaml
from probes.analysis import Analysis, analyses
from probes.comparison.options import PointOptions
from probes.options import Options, flag_of
from probes.work import Work

IN_VIEW = ("model", "arms", "baseline", "samples", "max_cost", "max_calls")
"""The other fields are folded away until one is filled in."""
FROM_THE_PAGE = ("session", "at", "dry_run", "strict")


class Input(NamedTuple):
    name: str
    label: str
    hint: str
    placeholder: str
    type: str
    choices: list[str]
    value: str


@dataclass
class PointForm:
    analysis: Analysis[Any, Any]
    typed: dict[str, str] = field(default_factory=dict)
    error: str | None = None

    @property
    def inputs(self) -> list[Input]:
        found = []
        for name, option in self.analysis.options.model_fields.items():
            if option.exclude or name in FROM_THE_PAGE or (flag_of(option).read and name != "rules"):
                continue
            kinds, hint, value = (
                {option.annotation, *get_args(option.annotation)},
                option.description or "",
                self.typed.get(name, ""),
            )
            choices = [",".join(each) if isinstance(each, list) else each for each in option.examples or ()]
            type = "checkbox" if bool in kinds else "number" if kinds & {int, float} else "text"
            found.append(
                Input(
                    name,
                    option.title or name.replace("_", " ").capitalize(),
                    hint,
                    str(option.default or hint.partition("Default: ")[2].rstrip(".")),
                    "textarea" if name == "rules" else type,
                    list(dict.fromkeys(filter(None, [*choices, value]))) if choices else [],
                    value,
                )
            )
        return found

    def fill_from(self, request: Json) -> None:
        """With an earlier job's request."""
        for name, value in request.items():
            if name == "rules" and value:
                rules = [{key: part for key, part in rule.items() if part is not None} for rule in value]
                self.typed[name] = yaml.safe_dump({"rules": rules}, sort_keys=False, allow_unicode=True)
            elif value is not None and value is not False:
                self.typed[name] = ",".join(map(str, value)) if isinstance(value, list) else str(value)

    def checked(self, wiring: Wiring, given: Json) -> Options:
        """The options, or why they could not run. `given` has those that the form has no field for."""
        names = {each.name for each in self.inputs}
        fields = {name: value for name, value in given.items() if name not in names}
        fields |= {name: value for name, value in self.typed.items() if name in names}
        if "rules" in fields:
            document = parse_yaml(fields["rules"].encode(), "Rules")
            with bad_input("Rules"):
                whole = document if isinstance(document, dict) else {"rules": document}
                fields["rules"] = rules_in(fields_of(whole, ("rules", "presets")))
        with bad_input():
            options: Options = self.analysis.options.model_validate(fields)
        sampler = Work(wiring, options).sampler
        if not sampler.model.target.has_provider:
            raise BadInput(f"model: {sampler.model.name} names no provider; write it like openai/gpt-6-sol")
        sampler.budget.check(sampler.model)
        return options

    def in_its_words(self, message: str) -> str:
        """A message that names flags or fields, with the form's labels in their place."""
        labels = {each.name: f"“{each.label}”" for each in self.inputs}
        named = re.compile(r"--([a-z-]+)|(?:^|(?<=; ))([a-z_]+)(?=[.\d]*: )")
        return named.sub(
            lambda found: labels.get((found[1] or found[2]).replace("-", "_"), found[0]), message
        )


def point_forms() -> dict[str, PointForm]:
    """Those that judge come before those that repair."""
    found = (each for each in analyses().values() if issubclass(each.options, PointOptions))
    return {each.name: PointForm(each) for each in sorted(found, key=lambda each: each.panel)}
