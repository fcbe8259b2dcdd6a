"""The options that replays, explanations and gates share."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from ledger.codec import Json
from ledger.errors import BadInput
from ledger.files import read_prompt, read_yaml
from ledger.formats.chat import tool_schema
from ledger.rules import RuleList, load_rules
from ledger.wiring import Wiring
from probes.options import Flag, Options, Session
from probes.verdict import ALPHA, MARGIN, default_budget
from replayer.model import Model
from replayer.point import Setup


def _function_tool(tool: Json) -> Json:
    function: Any = (schema := tool_schema(tool)).get("function")
    if not isinstance(function, dict) or not isinstance(function.get("name"), str):
        raise ValueError("expected a tool schema with a `name`, in OpenAI's or Anthropic's form")
    return schema


def _load_tools(file: Path) -> list[Any]:
    document = read_yaml(file)
    if not isinstance(tools := document.get("tools") if isinstance(document, dict) else document, list):
        raise BadInput(f"{file}: expected a list of tool schemas")
    return tools


def _key_arguments(entries: list[Any]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for entry in entries:
        if isinstance(entry, dict):
            found |= entry
            continue
        tool, equals, names = entry.partition("=")
        if not equals or not tool.strip():
            raise BadInput(f"--key-arguments {entry[:80]!r}: write it like send_email=to,subject")
        found[tool.strip()] = names.replace(",", " ").split()
    return found


class DecisionOptions(Options):
    """How a branch point is rebuilt, and how decisions there are read."""

    rules: Annotated[RuleList | None, Flag(read=load_rules, metavar="FILE")] = Field(
        None, description="Rules that each sample is held to."
    )
    judge: bool = Field(False, description="Let the model settle whether two wordings decide the same.")
    key_arguments: Annotated[
        dict[str, list[str]], Flag(read=_key_arguments, repeats=True, metavar="TOOL=A,B")
    ] = Field({}, description="For a tool, the arguments that matter.")
    tools: Annotated[
        list[Annotated[Json, AfterValidator(_function_tool)]] | None, Flag(read=_load_tools, metavar="FILE")
    ] = Field(None, description="Tool schemas, in place of the recorded ones.")
    system: Annotated[str | None, Flag(read=read_prompt, metavar="FILE")] = Field(
        None, description="The system prompt, in place of the recorded one."
    )

    def setup(self, model: Model) -> Setup:
        return Setup(self.rules or (), self.key_arguments, self.tools, self.system, model)


class PointOptions(DecisionOptions):
    """An analysis with these options has a form on the page of each branch point."""

    session: Session
    at: int | None = Field(
        None, ge=0, description="The branch point. Default: the riskiest after the latest compaction."
    )

    def check(self, wiring: Wiring) -> None:
        if (self.at or 0) > (events := wiring.store.session(self.session).events):
            raise BadInput(
                f"session {self.session!r} has {events} events, so `at` must be from 0 to {events}"
            )


class SamplingOptions(DecisionOptions):
    samples: int | None = Field(
        None, ge=1, le=10_000, description="Samples for each arm. Default: until there is a verdict."
    )
    budget: int | None = Field(
        None, ge=3, le=10**6, description="Samples before giving up. Default: 31 a point, and at least 120."
    )
    alpha: float = Field(ALPHA, gt=0, lt=1, description="The chance of a wrong verdict.")
    margin: float = Field(MARGIN, gt=0, lt=1, description="The loss of retention that a pass rules out.")

    def pairs(self, points: int = 1) -> int:
        """The most that one arm draws beside the baseline."""
        if self.samples:
            return self.samples * points
        return max((self.budget or default_budget(points)) - points, 0) // 2
