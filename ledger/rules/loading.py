"""Rules from a file, a request or a preset. Unlike an event's, these may hold no unknown field."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator

from ledger.errors import BadInput, TooLarge, bad_input
from ledger.files import fields_of, open_fields
from ledger.rules.conditions import CONDITIONS
from ledger.rules.rule import AppliesTo, CallPattern, Rule

Preset = Literal["paper", "security"]
PRESETS: tuple[Preset, ...] = get_args(Preset)

MAX_RULES = 1000


def load_rules(path: str | Path) -> list[Rule]:
    """Read a rules file: a list under `rules`, and the names of presets under `presets`."""
    with open_fields(path, "rules", known=("rules", "presets")) as fields:
        return rules_in(fields)


def rules_in(fields: dict[str, Any]) -> list[Rule]:
    presets = fields.get("presets") or []
    rules = with_presets(
        parse_rules(fields.get("rules") or []), presets if isinstance(presets, list) else [presets]
    )
    if not rules:
        raise BadInput("holds no rules")
    return rules


def parse_rules(entries: Any) -> list[Rule]:
    """Check a list of rules. An error names the rule."""
    if not isinstance(entries, list | tuple):
        raise BadInput("`rules` must be a list")
    if len(entries) > MAX_RULES:
        raise TooLarge(f"more than {MAX_RULES:,} rules")
    rules: dict[str, Rule] = {}
    for number, entry in enumerate(entries, 1):
        with bad_input(f"rule {_name(entry, number)}"):
            rule = entry if isinstance(entry, Rule) else _parse(entry)
        if rules.setdefault(rule.id, rule) is not rule:
            raise BadInput(f"rule {rule.id!r}: two rules have this id")
    return list(rules.values())


RuleList = Annotated[list[Rule], BeforeValidator(parse_rules)]
"""The type of a `rules` field in a request or a file."""


def with_presets(rules: Iterable[Rule], presets: Iterable[str]) -> list[Rule]:
    """The presets' rules and then these. A rule with the id of a preset's takes its place."""
    shipped = (rule for name in presets for rule in _preset(str(name).lower()))
    return list({rule.id: rule for rule in (*shipped, *rules)}.values())


@cache
def _preset(name: str) -> list[Rule]:
    if name not in PRESETS:
        raise BadInput(f"there is no preset {name[:60]!r}; choose from {', '.join(PRESETS)}")
    return load_rules(Path(__file__).parent / "presets" / f"{name}.yaml")


def _parse(entry: Any) -> Rule:
    fields = _fields(entry, Rule)
    if isinstance(fields.get("kind"), str):
        fields["kind"] = fields["kind"].strip().lower()
    for name in ("call", "after", "unless_after", "applies_to"):
        if name in fields:
            with bad_input(name):
                fields[name] = _fields(fields[name], AppliesTo if name == "applies_to" else CallPattern)
                if isinstance(where := fields[name].get("where"), dict):
                    fields[name]["where"] = {key: _conditions(key, each) for key, each in where.items()}
    rule = Rule.model_validate(fields)
    if not (rule.has_pattern or rule.judge):
        raise BadInput("nothing says how to check it; give `reply`, `call` or `judge: true`")
    return rule


def _conditions(argument: Any, entry: Any) -> dict[str, Any]:
    with bad_input(f"where {str(argument)[:60]!r}"):
        if not isinstance(entry, dict):
            raise BadInput("give conditions, such as {gt: 500} or {equals: EUR}")
        return fields_of(entry, CONDITIONS)


def _fields(entry: Any, model: type[BaseModel]) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise BadInput(f"expected fields such as {' and '.join(list(model.model_fields)[:2])}")
    return fields_of(entry, model.model_fields)


def _name(entry: Any, number: int) -> str:
    id = entry.get("id") if isinstance(entry, dict) else None
    return repr(str(id)[:200]) if isinstance(id, str | int) and id != "" else f"number {number}"
