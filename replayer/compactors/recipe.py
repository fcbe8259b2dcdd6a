"""A compactor described by data, in a YAML file or a request."""

from itertools import accumulate
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from ledger.codec import Json
from ledger.events import text_of
from ledger.tokens import message_tokens
from replayer.compactors.compactor import Messages, Summarise, exchanges

MASK = "[This result was cleared.]"

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Recipe(BaseModel):
    """Old messages are summarised (`prompt`), kept with masked results (`mask_results`), or dropped."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: Text = Field("compactor", max_length=200)
    prompt: Text | None = None
    """Asks for the summary. It follows the history as a user message."""
    model: Text | None = Field(None, max_length=200)
    """The model that writes the summary. Default: the one that is replayed."""
    input_limit: int | None = Field(None, ge=1)
    """The summariser reads only the old messages, and of those only this many of the latest tokens."""
    fields: list[Text] = []
    """The headings that the summary must fill in."""
    keep_tools: list[Text] = []
    """Tools whose calls and results stay word for word."""
    keep_last: int = Field(0, ge=0)
    """How many of the latest messages stay. A call is never parted from its result."""
    mask_results: int | None = Field(None, ge=0)
    """Keep the old messages, and mask each tool result but this many of the latest."""
    summaries: int = Field(3, ge=1, le=20)
    """How many summaries to draw at each compaction, so that no lucky one passes for the prompt."""
    learned_from: list[Text] = []
    """The sessions whose failures shaped it. A pass on those proves little."""

    @model_validator(mode="after")
    def _has_one_meaning(self) -> Self:
        if self.fields and not self.prompt:
            raise ValueError("`fields` are parts of a summary, so they need a `prompt`")
        if (self.model or self.input_limit) and not self.prompt:
            raise ValueError("`model` and `input_limit` are the summariser's, so they need a `prompt`")
        if self.prompt and self.mask_results is not None:
            raise ValueError("give `prompt` or `mask_results`, but not both")
        if not self.prompt and self.mask_results is None and "keep_last" not in self.model_fields_set:
            raise ValueError("nothing says how to compact; give `prompt`, `keep_last` or `mask_results`")
        return self

    @property
    def variants(self) -> int:
        return self.summaries if self.prompt else 1

    @property
    def instruction(self) -> str:
        """The prompt as the summariser gets it."""
        headings = "".join(f"\n- {field}" for field in self.fields)
        required = f'\n\nInclude each of these headings, with "none" where it is empty:{headings}'
        return f"{self.prompt}{required if self.fields else ''}"

    def compact(self, messages: Messages, summarise: Summarise) -> Messages:
        start = max(len(messages) - self.keep_last, 0)
        while 0 < start < len(messages) and messages[start]["role"] == "tool":
            start -= 1
        old, latest = exchanges(messages[:start]), messages[start:]
        if self.mask_results is not None:
            return [*self._masked(old, self.mask_results), *latest]
        kept = [message for exchange in old for message in self._kept(exchange)]
        if self.prompt and old:
            read = _latest(old, self.input_limit) if self.input_limit else messages
            return [{"role": "user", "content": summarise(read, self.instruction)}, *kept, *latest]
        return [*kept, *latest]

    def _kept_calls(self, exchange: Messages) -> list[Json]:
        return [
            call for call in exchange[0].get("tool_calls", ()) if call["function"]["name"] in self.keep_tools
        ]

    def _kept(self, exchange: Messages) -> Messages:
        calls = self._kept_calls(exchange)
        ids = {call["id"] for call in calls}
        results = [result for result in exchange[1:] if result["tool_call_id"] in ids]
        return [{"role": "assistant", "content": None, "tool_calls": calls}, *results] if calls else []

    def _masked(self, old: list[Messages], spared: int) -> Messages:
        left = sum(len(exchange) - 1 for exchange in old) - spared
        messages = []
        for exchange in old:
            ids = {call["id"] for call in self._kept_calls(exchange)}
            messages.append(exchange[0])
            for result in exchange[1:]:
                messages.append(
                    result | {"content": MASK} if left > 0 and result["tool_call_id"] not in ids else result
                )
                left -= 1
        return messages


def _latest(old: list[Messages], tokens: int) -> Messages:
    """The latest whole exchanges that fit or, if not even one does, the end of its text."""
    sizes = accumulate(map(message_tokens, reversed(old)))
    if count := sum(size <= tokens for size in sizes):
        return [message for exchange in old[-count:] for message in exchange]
    text = text_of(old[-1][-1]["content"]).encode(errors="replace")[-4 * tokens :]
    return [{"role": "user", "content": text.decode(errors="ignore")}]
