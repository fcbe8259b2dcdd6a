"""What is known of each model call: its config, its usage, and whether the context is exactly its request."""

from dataclasses import dataclass, field

from ledger.codec import Json
from ledger.formats.usage import counts, prompt_tokens
from ledger.importers.claude_code.requests import Requests, settings_of
from ledger.importers.reader import text
from ledger.importers.source import Record

NO_PROMPT = "the system prompt, the tools and CLAUDE.md, which this version of Claude Code does not record"
SILENT_CLEARING = "which results the runtime cleared: the prompt shrank, and no record says why"
NOT_WRITTEN = "messages from before the compaction, which it kept and the file does not hold by this point"
NO_HISTORY = "the history that this fork inherits: its parent's file was not found, or does not hold it"
SHRINKAGE = 10_000
"""In tokens. Less may only be earlier reasoning, which the provider drops at each turn."""


@dataclass
class Responses:
    requests: Requests = field(default_factory=Requests)
    begun: dict[str, int] = field(default_factory=dict)
    latest: str | None = None
    usage: dict[str, int] | None = None
    """The latest token counts that were written."""
    shape: str | None = None
    """The hash of the system prompt and tools in force."""
    prompt_tokens: int = 0
    shrank: bool = False
    lacks_history: bool = False
    awaited: set[str] = field(default_factory=set)
    """What the latest compaction kept, and was not written before it. A fork writes it after the summary."""

    @property
    def missing(self) -> list[str]:
        known = {
            NO_PROMPT: not self.shape,
            SILENT_CLEARING: self.shrank,
            NOT_WRITTEN: self.awaited,
            NO_HISTORY: self.lacks_history,
        }
        return [line for line, holds in known.items() if holds]

    def begins(self, id: str, offset: int) -> bool:
        """Whether this is a response's first line. Its other lines need not follow at once."""
        if id == self.latest or self.begun.setdefault(id, offset) != offset:
            return False
        self.latest, self.usage = id, None
        return True

    def request(self, record: Record, shown: list[int]) -> tuple[Json, bool]:
        """The config behind a response, and whether its request held exactly the records `shown`."""
        message = record.value["message"]
        if message.get("model") == "<synthetic>":
            return {}, False
        settings: Json = {"model": text(message.get("model"))}
        request = self.requests.find(record, record.value.get("requestRef")) or {}
        hash = text(request.get("shapeHash"))
        if (
            hash != self.shape
            and (shape := self.requests.find(record, hash))
            and isinstance(shape.get("shape"), dict)
        ):
            settings |= settings_of(shape["shape"])
            self.shape = hash
        if isinstance(params := request.get("params"), dict):
            settings["params"] = {
                name: value for name, value in params.items() if name not in ("model", "betas")
            }
        exact = bool(request) and self.requests.matches(record, request, shown) and hash == self.shape
        if tokens := prompt_tokens(message.get("usage")):
            self.shrank = not exact and (self.shrank or tokens < self.prompt_tokens - SHRINKAGE)
            self.prompt_tokens = tokens
        return settings | {"missing": self.missing}, exact

    def new_usage(self, message: Json) -> Json | None:
        """Each line of a response repeats its usage, so only a change is written. The last one holds."""
        usage = counts(message.get("usage"))
        earlier, self.usage = self.usage, usage
        return None if earlier == usage else usage

    def edited(self) -> None:
        """The context changed, on record, so the next request is not compared with the last."""
        self.requests.checked, self.prompt_tokens = None, 0

    def reset(self, *, config: bool = False) -> None:
        """The context was replaced. With `config`, the system prompt may have gone with it."""
        self.edited()
        self.shrank, self.awaited = False, set()
        if config:
            self.shape = None
