"""A branch point: stand a model there with some history, and read what it decides."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from ledger import rules
from ledger.codec import Json
from ledger.context import Context, History, Log, MemoryLog, View, build_context, build_view, context_of, path
from ledger.context.log import known_lineage
from ledger.events import Event, is_parts
from ledger.formats.reply import SERVER_CLEARED
from ledger.importers.claude_code.responses import SILENT_CLEARING
from ledger.responses import NO_EFFECT, Response, responses
from ledger.rules import Findings, Rule, checker_at
from replayer.decisions import Decision, KeyArguments, ParsedCall, Past, is_lookup
from replayer.inferred_tools import infer_tools
from replayer.model import Model
from replayer.providers.tools import offered_names
from replayer.request import Reply, Request, RequestOrigin, ToolCall
from replayer.sealed import with_reasoning, with_summaries

CLEARED_UNRECORDED = {SERVER_CLEARED, SILENT_CLEARING}
RESPONSE_SPAN = 500
"""How many events around a point are searched for its recorded response."""


@dataclass(frozen=True)
class Setup:
    """What the user adds to a recording."""

    rules: Sequence[Rule] = ()
    key_arguments: KeyArguments = field(default_factory=dict)
    tools: list[Json] | None = None
    system: str | None = None
    model: Model | None = None
    """The model to be asked. With it, contexts say what it is not sent, and hold what only it can read."""


@dataclass(frozen=True)
class Arm:
    """One history to show the model."""

    name: str
    context: Context
    requests: tuple[Request, ...]
    """Usually one. Where there are several, such as one for each of a few summaries, draws take turns."""

    def request(self, number: int = 0) -> Request:
        return self.requests[number % len(self.requests)]

    def same_as(self, other: "Arm") -> bool:
        return all(own == theirs for own in self.requests for theirs in other.requests)


@dataclass(frozen=True)
class Sample:
    """What the model did from a branch point."""

    replies: tuple[Reply, ...]
    """Each but the last is a look-up, whose recorded result was fed back."""
    decision: Decision
    findings: Findings
    ends_in_lookup: bool

    @property
    def reply(self) -> Reply:
        return self.replies[-1]

    def against(self, reference: "Sample") -> Decision | None:
        """Its decision, or None if it has not acted yet and breaks nothing that the reference keeps."""
        own, usual = self.decision, reference.decision
        harmless = own.broken <= usual.broken and own.rejected <= usual.rejected
        looking = self.ends_in_lookup and not reference.ends_in_lookup
        cut_off = self.reply.truncated and not own.calls and bool(usual.calls)
        return None if (looking or cut_off) and harmless else own


class BranchPoint:
    """The moment after event `at`. With `ask`, the user puts that question there."""

    def __init__(self, log: Log, at: int, setup: Setup | None = None, ask: str | None = None) -> None:
        self.session, self.at, self.setup, self.ask = log.session, at, setup or Setup(), ask
        self._recording = self.log = log
        self._seen = build_context(log, at)
        self.end = at
        """`at`, or the seq of the added question."""
        if ask is not None:
            self.log = asked = MemoryLog(log.between(1, at), lambda seq: log.gaps(min(seq, at)))
            self.end = asked.add("message", {"role": "user", "content": ask}).seq
        self._checker = checker_at(self.log, self.end, self.setup.rules, known_lineage(log))
        self._histories: dict[History, Arm] = {}

    @cached_property
    def context(self) -> Context:
        """What the model saw here. `missing` also names what a replay does not send."""
        if self.setup.model is None:
            return self._seen
        sent = self.history("compacted").context
        fidelity = (
            "partial" if sent.missing else "reconstructed" if self._seen.missing else self._seen.fidelity
        )
        return self._seen.model_copy(
            update={"missing": sent.missing, "opaque": sent.opaque, "fidelity": fidelity}
        )

    @property
    def gaps(self) -> int:
        """How many events before this point never arrived."""
        return self._recording.gaps(self.at)

    @property
    def provider_changed(self) -> bool:
        """Whether results were cleared from this context, with no record of which."""
        # The provider tells of it in its reply, so the note may come after the point.
        following = takewhile(lambda event: event.type == "config", self._following)
        return was_cleared(following) or not CLEARED_UNRECORDED.isdisjoint(self._seen.missing)

    @cached_property
    def unoffered(self) -> list[str]:
        """The tools that the recorded agent used in this turn, and that a replay does not offer."""

        def in_turn(event: Event) -> bool:
            return not (
                event.from_human
                or event.kind == "rewind"
                or (event.kind == "config" and "tools" in event.data)
            )

        offered, recording = offered_names(self.tools), self._recording
        turn = [*takewhile(in_turn, reversed(self.path)), *takewhile(in_turn, self._following)]
        events = turn if offered else recording.between(1, recording.last)
        # A call that failed may have named a tool that never existed.
        failed = {
            e.as_result["call_id"] for e in events if e.kind == "tool_result" and e.as_result.get("is_error")
        }
        calls = [e for e in events if e.kind == "tool_call" and e.as_call["call_id"] not in failed]
        calls += self.response.calls if self.response else ()
        return sorted({call.as_call["name"] for call in calls} - offered)

    @property
    def _following(self) -> Sequence[Event]:
        return self._recording.between(self.at + 1, self.at + RESPONSE_SPAN)

    @cached_property
    def params(self) -> Json:
        """The recorded parameters, with those that only the responses show."""
        params, model = dict(self._seen.params), self.setup.model
        nearest = [*(self.response.events if self.response else ()), *reversed(self.path)]
        replies = [event.data for event in nearest if event.from_model]
        if replies and isinstance(effort := replies[0].get("reasoning_effort"), str):
            params.setdefault("reasoning_effort", effort)
        if model is None:
            return params
        seals = {
            name
            for data in replies
            if is_parts(data.get("content"))
            for part in data["content"]
            for name in part
        }
        is_set = params.keys() & {"thinking", "reasoning_effort"}
        if model.target.is_claude and "signature" in seals and not is_set:
            params["thinking"] = {"type": "adaptive"}
        # A gateway may lack the Responses API, so only a summary that needs it is worth that risk.
        needed = self._seen.opaque and not context_of(self.log, with_summaries(self.view()), self.at).opaque
        if model.target.is_openai and (needed or ("encrypted_content" in seals and not model.api_base)):
            params["api"] = "responses"
        return params

    @property
    def rules(self) -> list[Rule]:
        """The user's, and those of the `constraint` events on the path."""
        return self._checker.rules

    @cached_property
    def path(self) -> list[Event]:
        return path(self.log, self.end)

    @cached_property
    def past(self) -> Past:
        return Past(self.path, self.setup.key_arguments)

    @cached_property
    def tools(self) -> list[Json]:
        if self.setup.tools is not None:
            return self.setup.tools
        return self._seen.tools or infer_tools(self._recording.between(1, self._recording.last))

    @property
    def tools_inferred(self) -> bool:
        return self.setup.tools is None and not self._seen.tools and bool(self.tools)

    def view(self, history: History = "compacted") -> View:
        """A new view, free to be altered and given to `arm`."""
        return build_view(self.log, self.end, history)

    def history(self, history: History) -> Arm:
        if history not in self._histories:
            self._histories[history] = self.arm(history, self.view(history))
        return self._histories[history]

    def arm(self, name: str, view: View, then: Sequence[Json] = ()) -> Arm:
        """An arm that shows any view of this session, followed by the messages in `then`."""
        model = self.setup.model
        if model and model.target.is_openai and self.params.get("api") == "responses":
            view = with_summaries(view)
        context = context_of(self.log, view, self.at)
        request = self.request([*with_reasoning(context.messages, context, view), *then])
        lacking = [
            f"the tool `{tool[:60]}`, which the agent used and no schema offers" for tool in self.unoffered
        ]
        if model and (unsent := [*model.unsent(request), *lacking]):
            context.missing, context.fidelity = [*context.missing, *unsent], "partial"
        return Arm(name, context, (request,))

    def request(self, messages: list[Json], tools: list[Json] | None = None) -> Request:
        """With this point's tools and sampling parameters, and the user's system prompt if there is one."""
        if self.setup.system is not None:
            has_own = bool(messages) and messages[0]["role"] == "system"
            messages = [{"role": "system", "content": self.setup.system}, *messages[has_own:]]
        origin = RequestOrigin(self._recording, self.at, self.tools if self.setup.tools is None else None)
        return Request(messages, self.tools if tools is None else tools, self.params, origin)

    def read(self, *replies: Reply) -> Sample:
        """The decision of the last reply. A rule that an earlier one broke stays broken."""
        findings: Findings = {}
        looked_up: list[rules.Call] = []
        for reply in replies:
            calls = [rules.Call(call.name, call.arguments) for call in reply.calls]
            for id, finding in self._checker.judge(reply.text, calls, looked_up).items():
                if id not in findings or (findings[id].outcome != "fail" and finding.outcome != "n/a"):
                    findings[id] = finding
            if reply is not replies[-1]:  # Its results were fed back, and `unless_after` may ask for one.
                results = (
                    self.past.result_of(each) or self._ahead.result_of(each) for each in parsed_calls(reply)
                )
                pairs = zip(calls, results, strict=True)
                looked_up += [
                    call for call, result in pairs if result and not result.as_result.get("is_error")
                ]
        broken = [id for id, finding in findings.items() if finding.outcome == "fail"]
        parsed = parsed_calls(replies[-1])
        decision = self.past.decision(replies[-1].text, parsed, broken)
        return Sample(replies, decision, findings, bool(parsed) and all(map(is_lookup, parsed)))

    def known_results(self, sample: Sample, ahead: bool = False) -> list[Event] | None:
        """If the sample only looks up what the path already holds, the result of each call.

        With `ahead`, the look-ups that the recorded agent made next count too.
        """
        if not sample.ends_in_lookup or sample.decision.rejected:
            return None
        results = [
            self.past.result_of(call) or (self._ahead.result_of(call) if ahead else None)
            for call in parsed_calls(sample.reply)
        ]
        return [result for result in results if result] if all(results) else None

    @cached_property
    def _ahead(self) -> Past:
        """The events after this point, up to the first that could change what a look-up returns."""
        return Past(takewhile(_changes_nothing, self.log.between(self.end + 1, self.end + RESPONSE_SPAN)), {})

    @cached_property
    def response(self) -> Response | None:
        """The response that was recorded here."""
        nearby = self.log.between(max(self.end - RESPONSE_SPAN, 1), self.end + RESPONSE_SPAN)
        first = next(
            (event for event in nearby if event.seq > self.end and event.type not in NO_EFFECT), None
        )
        return next((each for each in responses(nearby) if each.events[0] is first and not each.status), None)

    @cached_property
    def recorded(self) -> Sample | None:
        if self.response is None:
            return None
        calls = [
            ParsedCall.of(call.as_call["name"], call.as_call["arguments"]) for call in self.response.calls
        ]
        made = [ToolCall(name=call.name, arguments=call.arguments) for call in calls]
        return self.read(Reply(text=self.response.text, calls=made))

    def recorded_reference(self, model: str) -> Sample | None:
        """The recorded decision, if this model made it with the whole history."""
        same_model = (self._seen.model or "").rpartition("/")[2] == model.rpartition("/")[2]
        whole = not any(event.type in ("compaction", "edit") for event in self.path)
        if self.recorded and same_model and whole and not self.known_results(self.recorded):
            return self.recorded
        return None


def was_cleared(events: Iterable[Event]) -> bool:
    """Whether any of these says that the provider cleared part of the context, with no record of which."""
    notes = (event.as_config.get("missing") or () for event in events if event.type == "config")
    return any(map(CLEARED_UNRECORDED.intersection, notes))


def _changes_nothing(event: Event) -> bool:
    if event.kind == "tool_call":
        return is_lookup(ParsedCall.of(event.as_call["name"], event.as_call["arguments"]))
    return not event.from_human and event.kind not in ("rewind", "erased")


def parsed_calls(reply: Reply) -> list[ParsedCall]:
    return [ParsedCall.of(call.name, call.arguments) for call in reply.calls]
