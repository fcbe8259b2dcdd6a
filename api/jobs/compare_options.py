"""The options that replays, explanations and gates share."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field

from api.work import ModelOptions
from ledger.codec import Json
from ledger.errors import BadInput
from ledger.formats.chat import tool_schema
from ledger.rules import RuleList
from ledger.wiring import Wiring
from probes.verdict import ALPHA, MARGIN
from replayer.point import Setup


def _function_tool(tool: Json) -> Json:
    function: Any = (schema := tool_schema(tool)).get("function")
    if not isinstance(function, dict) or not isinstance(function.get("name"), str):
        raise ValueError("expected a tool schema with a `name`, in OpenAI's or Anthropic's form")
    return schema


class PointOptions(ModelOptions):
    """How a branch point is rebuilt, and how decisions there are read."""

    rules: RuleList | None = None
    key_arguments: dict[str, list[str]] = Field({}, description="For a tool, the arguments that matter.")
    tools: list[Annotated[Json, AfterValidator(_function_tool)]] | None = None
    system: str | None = None

    @property
    def setup(self) -> Setup:
        return Setup(self.rules or (), self.key_arguments, self.tools, self.system)


class CompareOptions(PointOptions):
    samples: int | None = Field(None, ge=1, le=10_000, description="For each arm. Default: until a verdict.")
    budget: int | None = Field(None, ge=3, le=10**6, description="Samples before giving up on a verdict.")
    judge: bool = Field(False, description="Let the model settle whether two wordings decide the same.")
    alpha: float = Field(ALPHA, gt=0, lt=1)
    margin: float = Field(MARGIN, gt=0, lt=1)


def check_point(wiring: Wiring, session: str, at: int | None) -> None:
    events = wiring.store.session(session).events
    if (at or 0) > events:
        raise BadInput(f"session {session!r} has {events} events, so `at` must be from 0 to {events}")
