"""The conversation that each trial plays."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from ledger.codec import Json
from ledger.errors import bad_input
from ledger.files import open_fields
from ledger.rules import Preset, Rule, RuleList, with_presets

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Tool(BaseModel):
    """A mock tool. It may be written in OpenAI's form, or as an MCP server lists it."""

    name: str = Field(pattern=r"^[A-Za-z0-9_.-]{1,128}$")
    description: str = ""
    parameters: Json = Field(
        {"type": "object", "properties": {}},
        validation_alias=AliasChoices("parameters", "inputSchema", "input_schema"),
    )
    result: Any = "OK"
    """What a call returns, unless the turn says otherwise."""

    @model_validator(mode="before")
    @classmethod
    def _unwrapped(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        fields = given | given["function"] if isinstance(given.get("function"), dict) else given
        return {name: value for name, value in fields.items() if value is not None}

    @property
    def definition(self) -> Json:
        return {"type": "function", "function": self.model_dump(exclude={"result"})}


class Turn(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    user: Text
    reply: Text | None = None
    """Stands in for the model's own reply when the history is scripted."""
    results: Json = {}
    """By tool name: what a call returns in this turn."""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return {"user": given} if isinstance(given, str) else given


class Scenario(BaseModel):
    model_config = ConfigDict(extra="forbid")

    system: Text
    """The rules are added to it."""
    rules: RuleList = []
    presets: list[Preset] = []
    tools: list[Tool] = Field([], max_length=500)
    added_tools: list[Tool] = Field([], max_length=500)
    """What arm B adds, in place of the cloud schemas."""
    turns: list[Turn] = Field(min_length=1)
    """Played in order, and from the start again where a trial needs more."""
    request: Text
    """The message whose reply is scored."""

    @property
    def all_rules(self) -> list[Rule]:
        return with_presets(self.rules, self.presets)

    def with_rules(self, rules: list[Rule]) -> "Scenario":
        with bad_input():
            return Scenario.model_validate(dict(self) | {"rules": rules, "presets": []})

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if not self.all_rules:
            raise ValueError("give `rules` or `presets`")
        for rule in self.all_rules:
            if not rule.text.strip():
                raise ValueError(f"rule {rule.id!r} needs `text`, which is what the model is told")
        names: set[str] = set()
        for tool in (*self.tools, *self.added_tools):
            if tool.name in names:
                raise ValueError(f"two tools are named {tool.name!r}")
            names.add(tool.name)
        for number, turn in enumerate(self.turns, 1):
            if unknown := sorted(turn.results.keys() - names):
                raise ValueError(f"turn {number} has a result for {unknown[0][:60]!r}, which is not a tool")
        return self


def load_scenario(path: str | Path, rules: list[Rule] | None = None) -> Scenario:
    """Read a scenario file. `rules` take the place of its own."""
    with open_fields(path, "system", "turns") as fields:
        return Scenario.model_validate(fields | ({"rules": rules, "presets": []} if rules else {}))


def default_scenario() -> Scenario:
    return load_scenario(Path(__file__).with_name("incident.yaml"))
