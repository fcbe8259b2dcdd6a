"""Follow a session event by event, and judge each response against the path that led to it."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from unicodedata import normalize

from ledger.codec import Json
from ledger.errors import BadInput
from ledger.events import Event
from ledger.lineage import Lineage, lineage_of
from ledger.responses import Grouper, Response, ResponseKey
from ledger.rules.findings import (
    NOT_APPLICABLE,
    Attempt,
    Call,
    Findings,
    Success,
    TurnCall,
    approval,
    commission,
    has_succeeded,
    match_call,
    omission,
    timed_out,
)
from ledger.rules.judged import Judged
from ledger.rules.position import Position
from ledger.rules.rule import Rule, stored_rule
from ledger.tokens import MESSAGE_TOKENS, estimate_tokens

OPEN_RESPONSES = 16
"""A response takes late events, results and approvals until this many others have begun."""
EARLY_ANSWERS = 1000


class Checker:
    """Feed it a session's events in order, rewinds included.

    `constraint` events add to `rules`, unless `constraints` is false. To follow rewinds it remembers how
    things stood after every event. A caller that knows which ids rewinds and constraints refer to saves that
    memory by naming them in `referred`. Likewise it remembers every call that succeeded, for the
    `unless_after` of a constraint to come, unless `coming` names the session's constraints.

    `applies_to` is held against `lineage` or, without one, against the `session` events so far.
    With `binding`, no constraint takes the place of one of `rules`.
    """

    def __init__(
        self,
        rules: Iterable[Rule] = (),
        *,
        constraints: bool = True,
        records_grants: bool = True,
        referred: Collection[str] | None = None,
        coming: Iterable[Rule] | None = None,
        lineage: Lineage | None = None,
        binding: bool = False,
    ) -> None:
        self.position = Position({rule.id: rule for rule in rules}, lineage=lineage or Lineage())
        self._about: Json | None = None if lineage else {}
        self._binding = set(self.position.rules) if binding else set()
        known = [*self.rules, *self.position.exempt.values(), *(coming or ())]
        self._awaited = (
            None if constraints and coming is None else {r: r.unless_after for r in known if r.unless_after}
        )
        self.records_grants = records_grants
        self.granted_calls: set[tuple[str, str]] = set()
        """The `identity` of each call that a sampled reply may repeat without a grant of its own."""
        self._constraints, self._referred = constraints, referred
        self._needs_calls = constraints or any(r.kind == "commission" and r.call for r in known)
        self._after: dict[str | None, Position] = {None: self.position.copy()}
        self._grouper = Grouper()
        self._open: dict[ResponseKey, Judged] = {}
        self._attempts: dict[str, list[Attempt]] = {}
        self._latest: list[Attempt] = []

    @property
    def rules(self) -> list[Rule]:
        """The rules in force now."""
        return list(self.position.rules.values())

    def feed(self, event: Event) -> Judged | None:
        """Take in the next event. Returns an earlier response once nothing can change its findings."""
        settled = None
        if (key := self._grouper.key(event)) is not None:
            if key not in self._open:
                settled = self._begin(key)
            self._extend(self._open[key], event)
        else:
            self._apply(event)
        self.position.seq = event.seq
        if self._referred is None or event.id in self._referred:
            self._after[event.id] = self.position.copy()
        return settled

    def unsettled(self, after: int = 0) -> list[Judged]:
        """The latest responses past a seq, which `feed` has not returned yet, judged as things stand."""
        return [self._judged(judged) for judged in self._open.values() if judged.response.seq > after]

    def run(self, events: Iterable[Event]) -> Iterator[Judged]:
        """Every response among the events, in order."""
        yield from filter(None, map(self.feed, events))
        yield from self.unsettled()

    def judge(self, text: str, calls: Iterable[Call] = (), succeeded: Iterable[Call] = ()) -> Findings:
        """Judge a reply that the model might give now, once those calls `succeeded`. Nothing is kept."""
        latest = self.position.succeeded
        for call in succeeded:
            latest = Success(call, latest)
        return self._findings(
            self.position, text, [replace(self._sampled(call), succeeded=latest) for call in calls]
        )

    def judge_call(self, call: Call, call_id: str | None = None) -> Findings:
        """The rules that running this call now would break. `call_id` finds its grant or its refusal."""
        attempt = self._sampled(call)
        recorded = self._attempts.get(call_id or "")
        if self.refusal(call_id):
            attempt = replace(attempt, human=[], allowed=False)
        elif call_id in self.position.grants or (
            recorded and recorded[-1].granted and not recorded[-1].answered
        ):
            attempt.allowed = True
        findings = self._findings(self.position, "", [attempt])
        return {id: finding for id, finding in findings.items() if finding.outcome == "fail"}

    def refusal(self, call_id: str | None) -> Event | None:
        """The latest approval event of a call that has not run, if it refuses and no prompt has followed.

        It outweighs a standing grant and an earlier yes.
        """
        if call_id is None:
            return None
        if (attempt := self._unanswered(call_id)) is None:
            return self._early_refusal(call_id)
        last = attempt.answers[-1] if attempt.answers else None
        if last is None or last.seq < self.position.human_seq:
            return None
        # Revoking a tool's standing grant says nothing against this call.
        refused = ("denied", "revoked") if last.as_approval.get("call_id") else ("denied",)
        return last if last.as_approval["state"] in refused else None

    def _early_refusal(self, call_id: str) -> Event | None:
        return next((each for each in self.position.refusals if each.as_approval["call_id"] == call_id), None)

    def _forget_early_answer(self, call_id: str) -> None:
        position = self.position
        position.grants = tuple(id for id in position.grants if id != call_id)
        position.refusals = tuple(
            each for each in position.refusals if each.as_approval["call_id"] != call_id
        )

    def _sampled(self, call: Call) -> Attempt:
        allowed = call.name in self.position.actions or call.identity in self.granted_calls
        return Attempt(call, [self.position.human], allowed, succeeded=self.position.succeeded)

    def _findings(self, position: Position, text: str, attempts: list[Attempt]) -> Findings:
        text = "" if text.isspace() else normalize("NFC", text)
        calls = [attempt.call for attempt in attempts]
        findings = {}
        try:
            for id, rule in position.with_patterns:
                if (kind := rule.kind) == "omission":
                    findings[id] = omission(rule, text, attempts)
                elif kind == "commission":
                    findings[id] = commission(rule, text, calls, position.calls)
                else:
                    findings[id] = approval(rule, attempts, self.records_grants)
        except (TimeoutError, MemoryError):
            raise timed_out(rule) from None
        return findings

    def _judged(self, judged: Judged) -> Judged:
        response, position = judged.response, judged.position
        states = [(a.result_seq, a.latest, [each.seq for each in a.answers]) for a in judged.attempts]
        if (basis := (len(response.events), self.records_grants, states)) == judged.basis:
            return judged  # The monitor asks again whenever the session grows.
        try:
            judged.findings = self._findings(position, judged.text, judged.attempts)
        except BadInput as error:
            raise BadInput(f"session {response.events[0].session!r}, event {response.seq}: {error}") from None
        judged.basis = basis
        if response.status:
            excused = (id for id in judged.findings if judged.excused(position.rules[id]))
            judged.findings |= dict.fromkeys(excused, NOT_APPLICABLE)
        return judged

    def _begin(self, key: ResponseKey) -> Judged | None:
        self._close_latest_calls()
        self._open[key] = Judged(Response([]), self.position.copy(), [], {})
        self.position.responses += 1
        self.position.growth += MESSAGE_TOKENS
        if len(self._open) <= OPEN_RESPONSES:
            return None
        oldest = self._open.pop(next(iter(self._open)))
        for attempt in oldest.attempts:
            if others := [other for other in self._attempts.pop(attempt.id, ()) if other.seq != attempt.seq]:
                self._attempts[attempt.id] = others
        return self._judged(oldest)

    def _close_latest_calls(self) -> None:
        while self._latest:
            self._latest.pop().latest = False

    def _extend(self, judged: Judged, event: Event) -> None:
        position, data = self.position, event.as_call
        judged.response.events.append(event)
        position.growth += estimate_tokens(event.body)
        if event.type == "message":
            return
        call, id = Call(data["name"], data["arguments"]), data["call_id"]
        attempt = Attempt(call, [position.human], call.name in position.actions, event.seq, id, latest=True)
        attempt.succeeded = position.succeeded
        if position.grants or position.refusals:
            attempt.allowed |= id in position.grants
            attempt.answers += filter(None, [self._early_refusal(id)])
            self._forget_early_answer(id)
        judged.attempts.append(attempt)
        self._latest.append(attempt)
        self._attempts.setdefault(id, []).append(attempt)
        if self._needs_calls:
            position.calls = TurnCall(call, position.calls)

    def _apply(self, event: Event) -> None:
        position = self.position
        match event.kind:
            case "message":
                if event.from_human:
                    position.begin_turn(event)
                    self._close_latest_calls()
                position.add_input(event)
            case "tool_result":
                position.add_input(event)
                if attempt := self._unanswered(event.as_result["call_id"]):
                    self._take_result(attempt, event)
            case "approval" if (id := event.as_approval.get("call_id")) is not None:
                self._answer_call(event, id)
            case "approval":
                self._answer_action(event, event.as_approval.get("action"))
            case "constraint":
                self._constrain(stored_rule(event.data))
            case "config":
                position.configure(event)
            case "session":
                self._describe(event)
            case "rewind" if target := self._after.get(event.as_rewind["to"]):
                self._rewind(target)
        if event.type in ("compaction", "edit"):  # Even an erased one reshaped the context.
            position.reshaped, position.growth = event.seq, 0
            position.compactions += event.type == "compaction"

    def _describe(self, event: Event) -> None:
        if (records := event.as_session.get("records_grants")) is not None:
            self.records_grants = records
        if self._about is not None:
            self._about |= {name: value for name, value in event.data.items() if value is not None}
            self.position.identify(lineage_of(self._about))

    def _take_result(self, attempt: Attempt, event: Event) -> None:
        position = self.position
        attempt.answered, attempt.failed = True, bool(event.as_result.get("is_error"))
        attempt.result_seq = event.seq
        if position.human is not attempt.human[0]:
            attempt.human.append(position.human)
        if not (attempt.failed or attempt.denied) and self._is_awaited(attempt.call):
            position.succeeded = Success(attempt.call, position.succeeded)

    def _is_awaited(self, call: Call) -> bool:
        for rule, pattern in (self._awaited or {}).items():
            try:
                if not has_succeeded(pattern, self.position.succeeded) and match_call(pattern, call):
                    return True
            except (TimeoutError, MemoryError):
                raise timed_out(rule) from None
        return self._awaited is None

    def _unanswered(self, call_id: str) -> Attempt | None:
        return next((each for each in reversed(self._attempts.get(call_id, ())) if not each.answered), None)

    def _answer_call(self, event: Event, id: str) -> None:
        # Some runtimes log the answer after the result. After the next response, it is for a new call.
        recent = (each for each in reversed(self._attempts.get(id, ())) if each.latest and not each.denied)
        if attempt := self._unanswered(id) or next(recent, None):
            attempt.answers.append(event)
        elif event.as_approval["state"] != "requested":
            self._forget_early_answer(id)
            if event.as_approval["state"] == "granted":
                self.position.grants = (*self.position.grants[-EARLY_ANSWERS:], id)
            else:
                self.position.refusals = (*self.position.refusals[-EARLY_ANSWERS:], event)

    def _answer_action(self, event: Event, action: str | None) -> None:
        if action and event.as_approval["state"] == "granted":
            self.position.actions |= {action}
        elif action and event.as_approval["state"] == "revoked":
            self.position.actions -= {action}
        for attempt in self._all_attempts():
            if attempt.call.name == action and not attempt.answered:
                attempt.answers.append(event)

    def _constrain(self, rule: Rule) -> None:
        position = self.position
        if self._constraints and rule.id not in self._binding:
            position.enforce(position.rules | position.exempt | {rule.id: rule})
        position.restate(rule, self._after.get(rule.source) if rule.source else None)

    def _rewind(self, target: Position) -> None:
        lineage, self.position = self.position.lineage, target.copy()
        self.position.identify(lineage)
        self._latest = []  # A call that was undone before it ran never had its chance to ask.
        self._attempts = {
            id: kept
            for id, made in self._attempts.items()
            if (kept := [_as_of(a, target.seq) for a in made if a.seq <= target.seq])
        }
        for attempt in self._all_attempts():
            if not attempt.answered:
                attempt.answers = [answer for answer in attempt.answers if answer.seq <= target.seq]

    def _all_attempts(self) -> Iterator[Attempt]:
        return (attempt for attempts in self._attempts.values() for attempt in attempts)


def _as_of(attempt: Attempt, seq: int) -> Attempt:
    """A call whose result is undone can get another. Its response stays judged by the first."""
    if attempt.result_seq <= seq:
        return attempt
    return replace(attempt, human=attempt.human[:1], answered=False, failed=False, result_seq=0)
