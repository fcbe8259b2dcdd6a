"""What is to be explained: a call, a broken rule, or else any change of the decision."""

from collections.abc import Hashable

from ledger.context import MemoryLog
from ledger.errors import BadInput, NotFound
from ledger.events import Event
from ledger.responses import responses
from probes.comparison.samples import Comparison
from replayer.decisions import Key, ParsedCall
from replayer.point import Sample, parsed_calls
from replayer.request import Reply, ToolCall

WRONG, FINE = "wrong", "fine"


def find_call(log: MemoryLog, id: str, at: int | None = None) -> tuple[int, Event]:
    """The branch point of the call with this `call_id` or event id, and the call."""
    found = {
        response.at: call
        for response in responses(log.events)
        for call in response.calls
        if not call.erased and id in (call.as_call["call_id"], call.id) and at in (None, response.at)
    }
    if not found:
        where = "" if at is None else f" in the response at {at}"
        raise NotFound(
            f"session {log.session!r} has no tool call {id[:200]!r}{where}; `turnledger timeline` lists them"
        )
    if len(found) > 1:
        points = ", ".join(map(str, list(found)[:10]))
        raise BadInput(f"{len(found)} calls have the id {id[:200]!r}; choose with --at, among {points}")
    return found.popitem()


class Symptom:
    def __init__(self, comparison: Comparison, call: Event | None = None) -> None:
        self._point, self._reference, self._shown = (
            comparison.point,
            comparison.reference,
            comparison.recorded,
        )
        self._by_call = call is not None
        if call:
            parsed = ParsedCall.of(call.as_call["name"], call.as_call["arguments"])
            self._shown = comparison.point.read(
                Reply(calls=[ToolCall(name=parsed.name, arguments=parsed.arguments)])
            )
        # What the baseline's reference does wrong too would hide any other change.
        self._faults = _faults(self._shown) - _faults(comparison.reference) if self._shown else set()

    @property
    def is_fault(self) -> bool:
        """Whether something is known to be wrong, so that only more of it can be the compaction's doing."""
        return self._by_call or bool(self._faults)

    def shows_in(self, sample: Sample) -> bool:
        """Whether a sample does what the recorded agent did."""
        if self._shown is None:
            return False
        if self._faults and self._faults <= _faults(sample):
            return True
        if self._by_call or self._shown.ends_in_lookup:
            return self._calls(self._shown) <= self._calls(sample) and self._faults <= _faults(sample)
        return sample.decision == self._shown.decision

    def outcome(self, sample: Sample) -> Hashable | None:
        """The category that the statistics count. None for a sample that is undecided."""
        decision = sample.against(self._reference)
        if not self.is_fault:
            return decision
        return WRONG if self.shows_in(sample) else None if decision is None else FINE

    def _calls(self, sample: Sample) -> set[Key]:
        """With the look-ups that were answered on the way."""
        made = (call for reply in sample.replies for call in parsed_calls(reply))
        return {call.key(self._point.setup.key_arguments) for call in made}


def _faults(sample: Sample) -> set[tuple[str, str]]:
    decision = sample.decision
    return {("rule", id) for id in decision.broken} | {("option", text) for text in decision.rejected}
