"""What is sent to a model, and what comes back."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import BaseModel

from ledger.codec import Json, canonical, dumps
from ledger.context import Log
from ledger.errors import Unavailable
from ledger.tokens import estimate_tokens, message_tokens
from replayer.words import DECLINES, normal


class RequestOrigin(NamedTuple):
    """The branch point that a request was made at. An agent's own program resumes its session there."""

    log: Log
    at: int
    tools: list[Json] | None
    """The session's own; None where the user gave others."""


@dataclass(frozen=True)
class Request:
    """Build one once and draw from it many times: it remembers its digest and size."""

    messages: list[Json]
    tools: list[Json] = field(default_factory=list)
    params: Json = field(default_factory=dict)
    """May come from a recording. Only known sampling parameters are passed on."""
    origin: RequestOrigin | None = field(default=None, compare=False, repr=False)
    model: Any = field(default=None, kw_only=True)
    """The `Model` to ask, where that is not the run's own."""

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(canonical([self.messages, self.tools, self.params]).encode()).hexdigest()

    @cached_property
    def tokens(self) -> int:
        """An estimate, without a tokenizer."""
        return message_tokens(self.messages) + (estimate_tokens(self.tools) if self.tools else 0)


class ToolCall(BaseModel):
    name: str
    arguments: Json | str
    """An object, or the raw text where the model wrote something else."""
    call_id: str = ""


class Reply(BaseModel):
    text: str = ""
    calls: list[ToolCall] = []
    truncated: bool = False
    """Whether the text ends at the limit on output tokens."""
    reasoning: list[Json] = []
    """Sealed reasoning parts, which go back with the calls' results."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """In US dollars; None where the model's price is unknown."""

    @property
    def declines(self) -> bool:
        """Whether it reads like a stock refusal. That may still be what the agent should say."""
        return not self.calls and bool(DECLINES.match(normal(self.text[:200])))

    def message(self) -> Json:
        """The reply as the assistant message of a following request."""
        if not self.calls:
            return {"role": "assistant", "content": self.text}
        calls = [
            {
                "id": call.call_id,
                "type": "function",
                "function": {
                    "name": call.name,
                    "arguments": call.arguments
                    if isinstance(call.arguments, str)
                    else dumps(call.arguments).decode(),
                },
            }
            for call in self.calls
        ]
        message = {"role": "assistant", "content": self.text or None, "tool_calls": calls}
        return message | {"reasoning": self.reasoning} if self.reasoning else message


class ModelError(Unavailable):
    """A call gave no reply. It is never a decision."""

    billed = False


class NoDecision(ModelError):
    """The model worked on the request, and so may charge for it, but refused or gave no whole reply."""

    billed = True


class TooLong(ModelError):
    """The request does not fit the model's context window."""


class RateLimited(ModelError):
    """The provider asks for fewer requests, or is overloaded."""

    def __init__(self, message: str, retry_after: float = 0.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """The seconds that it asks to wait, where it says."""


class SealRejected(ModelError):
    """The provider does not accept recorded reasoning or an encrypted summary, as from another account."""


class OutOfBudget(ModelError):
    """The call was not sent, because it would pass the run's cap."""


class Unusable(Unavailable):
    """No call to this model can succeed: a missing key, say. Unlike a `ModelError`, it ends the run."""
