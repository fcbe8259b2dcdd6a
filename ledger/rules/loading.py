"""Rules from a file, a request or a preset. Unlike an event's, these may hold no unknown field."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ValidationError

from ledger.errors import BadInput, TooLarge, describe
from ledger.rules.rule import CallPattern, Rule

Preset = Literal["paper", "security"]
PRESETS: tuple[Preset, ...] = get_args(Preset)

MAX_RULES = 1000


def load_rules(path: str | Path) -> list[Rule]:
    """Read a rules file: a list under `rules`, and the names of presets under `presets`."""
    from ledger.files import read_yaml

    document = read_yaml(path)
    try:
        if not isinstance(document, dict | list):
            raise BadInput("expected `rules:` and a list of rules")
        fields = _known(document if isinstance(document, dict) else {"rules": document}, ("rules", "presets"))
        presets = fields.get("presets") or []
        rules = with_presets(
            parse_rules(fields.get("rules") or []), presets if isinstance(presets, list) else [presets]
        )
        if not rules:
            raise BadInput("holds no rules")
    except BadInput as error:
        raise type(error)(f"{path}: {error}") from None
    return rules


def parse_rules(entries: Any) -> list[Rule]:
    """Check a list of rules. An error names the rule."""
    if not isinstance(entries, list | tuple):
        raise BadInput("`rules` must be a list")
    if len(entries) > MAX_RULES:
        raise TooLarge(f"more than {MAX_RULES:,} rules")
    rules: dict[str, Rule] = {}
    for number, entry in enumerate(entries, 1):
        try:
            rule = entry if isinstance(entry, Rule) else _parse(entry)
        except BadInput as error:
            raise BadInput(f"rule {_name(entry, number)}: {error}") from None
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
    for name in ("call", "after"):
        if name in fields:
            try:
                fields[name] = _fields(fields[name], CallPattern)
            except BadInput as error:
                raise BadInput(f"{name}: {error}") from None
    try:
        rule = Rule.model_validate(fields)
    except ValidationError as error:
        raise BadInput(describe(error)) from None
    if not (rule.has_pattern or rule.judge):
        raise BadInput("nothing says how to check it; give `reply`, `call` or `judge: true`")
    return rule


def _fields(entry: Any, model: type[BaseModel]) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise BadInput(f"expected fields such as {' and '.join(list(model.model_fields)[:2])}")
    return {
        name: value for name, value in _known(entry, tuple(model.model_fields)).items() if value is not None
    }


def _known(entry: dict[Any, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """The fields under lower-case names. A misspelt one would otherwise switch a check off in silence."""
    fields = {str(name).lower(): value for name, value in entry.items()}
    if len(fields) < len(entry):
        raise BadInput("a field is given twice, in different letter case")
    for name in fields:
        if name not in names:
            close = get_close_matches(name[:60], names, 1)
            hint = f"did you mean `{close[0]}`?" if close else f"the fields are {', '.join(names)}"
            raise BadInput(f"unknown field {name[:60]!r}; {hint}")
    return fields


def _name(entry: Any, number: int) -> str:
    id = entry.get("id") if isinstance(entry, dict) else None
    return repr(str(id)[:200]) if isinstance(id, str | int) and id != "" else f"number {number}"
