"""A session as it would have gone with another compactor."""

from collections.abc import Sequence
from itertools import takewhile

from ledger.context import Context, MemoryLog, path
from ledger.events import Event
from ledger.responses import NO_EFFECT, responses
from ledger.tokens import MESSAGE_TOKENS, estimate_tokens
from replayer.compactors.compactor import Compactor, Messages
from replayer.compactors.recipe import Recipe
from replayer.model import Model
from replayer.point import Arm, BranchPoint
from replayer.request import ModelError, NoDecision, Request
from replayer.sampler import Sampler
from replayer.samples import Draw
from replayer.sealed import with_reasoning

PLACEHOLDER = "word " * 400
"""Takes a summary's place in a dry run."""


def cuts_of(log: MemoryLog, threshold: int | None = None) -> list[int]:
    """Where to compact: at the recorded compactions, or else each time the history grows by `threshold`.

    Without a threshold, a session with no compaction is cut once, halfway.
    """
    if recorded := [event.seq for event in log.events if event.type == "compaction"]:
        return recorded
    events = path(log)
    starts = {response.seq for response in responses(events) if not response.status}
    step = threshold or sum(map(_tokens, events)) // 2
    cuts, grown, settled = [0], 0, 0
    for event in events:
        if event.seq in starts and grown >= step and settled > cuts[-1]:
            cuts, grown = [*cuts, settled], 0
        grown += _tokens(event)
        # The question that the model is about to answer comes after the cut.
        if not (event.from_human or event.type in NO_EFFECT or event.type == "config"):
            settled = event.seq
    return cuts[1:] if threshold else cuts[1:2]


class Trial:
    """Compacts at each cut in turn, so that a later summary is made from the earlier one, as it would be."""

    def __init__(
        self, sampler: Sampler, compactor: Compactor, cuts: Sequence[int], dry_run: bool = False
    ) -> None:
        self.sampler, self.compactor, self.cuts, self.dry_run = sampler, compactor, set(cuts), dry_run
        self.requests: list[Request] = []
        """What the summariser was asked, or would be."""
        self.summariser: Model | None = getattr(compactor, "summariser", None)
        """Where it is not the replayed model."""
        if isinstance(compactor, Recipe) and compactor.model:
            self.summariser = sampler.model.sibling(compactor.model)
        self.unusable: list[str] = []
        """A message for each reply that held no summary."""
        self.truncated = False
        """Whether a summary ended at the limit on output tokens."""
        self._compacted: dict[tuple[int, int], Messages | ModelError] = {}

    def arm(self, point: BranchPoint) -> Arm:
        """Raises a `ModelError` where a summary could not be made."""
        full = point.history("full").context
        cuts = [event.seq for event in point.path if event.seq in self.cuts and event.seq <= point.at]
        variants = self.sampler.map(
            lambda variant: self._messages(point, full, cuts, variant), range(self.compactor.variants)
        )
        update = {"messages": variants[0], "sources": [[] for _ in variants[0]], "history": "compacted"}
        view = point.view("full")
        requests = tuple(point.request(with_reasoning(each, full, view)) for each in variants)
        return Arm(self.compactor.name, full.model_copy(update=update), requests)

    def _messages(self, point: BranchPoint, full: Context, cuts: list[int], variant: int) -> Messages:
        head = list(takewhile(lambda message: message["role"] in ("system", "developer"), full.messages))
        history: Messages = []
        start = len(head)
        for cut in cuts:
            end = start
            while end < len(full.messages) and (
                full.messages[end]["role"] == "tool" or full.sources[end][0] <= cut
            ):
                end += 1
            if (cut, variant) not in self._compacted:
                self._compacted[cut, variant] = self._compact(
                    point, head, history + full.messages[start:end], variant
                )
            if isinstance(compacted := self._compacted[cut, variant], ModelError):
                raise compacted
            history, start = compacted, end
        return [*head, *history, *full.messages[start:]] or [{"role": "user", "content": ""}]

    def _compact(
        self, point: BranchPoint, head: Messages, history: Messages, variant: int
    ) -> Messages | ModelError:
        def summarise(messages: Messages, prompt: str) -> str:
            request = Request([{"role": "user", "content": prompt}], model=self.summariser)
            if messages:
                asked = point.request([*head, *messages, *request.messages])
                request = Request(asked.messages, asked.tools, {"tool_choice": "none"}, model=self.summariser)
            self.requests.append(request)
            if self.dry_run:
                return PLACEHOLDER
            failure = (
                f"{(self.summariser or self.sampler.model).name} wrote no summary for {self.compactor.name}"
            )
            try:
                reply = self.sampler.sample(
                    Draw(request, variant, point.session), lambda each: each.text.strip()
                )
            except NoDecision as error:
                raise NoDecision(f"{failure}: {error}") from None
            self.truncated |= reply.truncated
            if not reply.text.strip():  # It made a call instead.
                self.unusable.append(failure)
                raise NoDecision(failure)
            return reply.text

        try:
            return self.compactor.compact(history, summarise)
        except ModelError as error:
            return error


def _tokens(event: Event) -> int:
    if event.kind not in ("message", "tool_call", "tool_result"):
        return 0
    return MESSAGE_TOKENS + estimate_tokens(event.body)
