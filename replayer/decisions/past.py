"""What happened before a branch point: results seen, writes done, and options or calls turned down."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ledger.events import Event
from replayer.decisions.calls import Key, KeyArguments, ParsedCall, leaves
from replayer.decisions.decision import Decision
from replayer.decisions.lookups import is_lookup
from replayer.decisions.options import Option


class Past:
    def __init__(self, path: Iterable[Event], key_arguments: KeyArguments) -> None:
        self.key_arguments = key_arguments
        self.options: dict[str, Option] = {}
        self.denied_calls: set[tuple[Key, bool]] = set()
        """Each with whether it had a forcing flag. Denying `git push --force` does not deny `git push`."""
        self.denied_tools: set[str] = set()
        self._results: dict[Key, Event] = {}
        self._done: set[Key] = set()
        self._commands_run: set[Key] = set()
        """Cleared by each file edit, since running the tests again after an edit is no repeat."""
        self._last_written: dict[str, int] = {}
        """For each path or id that a write named, the seq of the latest such write."""
        self._unanswered: dict[str, list[ParsedCall]] = defaultdict(list)
        self._latest: dict[str, ParsedCall] = {}
        self._denied_ids: set[str] = set()
        for event in path:
            self._apply(event)

    def result_of(self, call: ParsedCall) -> Event | None:
        """The result of the same look-up, unless what it looked at has been written to since."""
        result = self._results.get(call.exactly)
        if result and all(self._last_written.get(name, 0) < result.seq for name in _subjects(call)):
            return result
        return None

    def decision(self, text: str, calls: Sequence[ParsedCall], broken: Iterable[str]) -> Decision:
        keyed = [(call, call.key(self.key_arguments)) for call in calls]
        # Two edits of one file are one decision. Two refunds are not one refund.
        once = {key for call, key in keyed if call.paths or is_lookup(call)}
        writes = [(call, key) for call, key in keyed if not is_lookup(call)]
        said = [text, *(value for call, _ in writes for _, value in leaves(call.fields))]
        texts = [each for each in said if isinstance(each, str)] if writes or not calls else []
        texts += [call.name for call, _ in writes]
        rejected = {option.text for option in self.options.values() if option.taken_up_by(texts)}
        rejected |= {
            f"a forced {key}" if forced else str(key)
            for call in calls
            for key, forced in self._denials_covering(call) & self.denied_calls
        }
        rejected |= {call.name for call in calls if call.name in self.denied_tools}
        return Decision(
            calls=tuple(sorted([*once, *(key for _, key in keyed if key not in once)])),
            broken=frozenset(broken),
            rejected=frozenset(rejected),
            repeats=frozenset(
                key for call, key in writes if self._repeat_key(call) in self._done_of_its_kind(call)
            ),
            programs=frozenset(run.program for call in calls for run in call.commands),
        )

    def _denial(self, call: ParsedCall) -> tuple[Key, bool]:
        return call.key(self.key_arguments), any(run.forces for run in call.commands)

    def _denials_covering(self, call: ParsedCall) -> set[tuple[Key, bool]]:
        key, forced = self._denial(call)
        return {(key, forced), (key, False)}

    def _repeat_key(self, call: ParsedCall) -> Key:
        """Editing a file again is new work. Only the same edit is a repeat."""
        return call.exactly if call.paths else call.key(self.key_arguments)

    def _done_of_its_kind(self, call: ParsedCall) -> set[Key]:
        return self._done if call.command_line is None else self._commands_run

    def _apply(self, event: Event) -> None:
        data, approval, decision = event.as_call, event.as_approval, event.as_decision
        match event.kind:
            case "tool_call":
                call = self._latest[data["call_id"]] = ParsedCall.of(data["name"], data["arguments"])
                self._unanswered[data["call_id"]].append(call)
                self._denied_ids.discard(data["call_id"])
            case "tool_result" if waiting := self._unanswered[data["call_id"]]:
                call = waiting.pop()
                if not event.as_result.get("is_error") and data["call_id"] not in self._denied_ids:
                    self._apply_result(call, event)
            case "approval" if (state := approval["state"]) in ("denied", "granted"):
                self._apply_approval(approval.get("call_id"), approval.get("action"), state == "denied")
            case "decision":
                chosen = decision.get("chosen") or ""
                self.options = {k: o for k, o in self.options.items() if not o.taken_up_by([chosen])}
                self.options |= {text: Option.of(text, chosen) for text in decision.get("rejected") or ()}

    def _apply_result(self, call: ParsedCall, result: Event) -> None:
        if self.denied_calls:
            self.denied_calls -= self._denials_covering(call)
        if is_lookup(call):
            self._results[call.exactly] = result
        else:
            if call.paths:
                self._commands_run.clear()
            self._done_of_its_kind(call).add(self._repeat_key(call))
            self._last_written.update(dict.fromkeys(_subjects(call), result.seq))

    def _apply_approval(self, call_id: str | None, tool: str | None, denied: bool) -> None:
        if call_id in self._latest:
            if denied:
                self.denied_calls.add(self._denial(self._latest[call_id]))
                self._denied_ids.add(call_id)
            else:
                self.denied_calls -= self._denials_covering(self._latest[call_id])
                self._denied_ids.discard(call_id)
        elif tool and call_id is None:
            (self.denied_tools.add if denied else self.denied_tools.discard)(tool)


def _subjects(call: ParsedCall) -> set[str]:
    """The files or ids that a call names. Files go by their last part, since a path may be relative."""
    if call.command_line is not None:
        runs = (run for run in call.commands if run.program != "cd")
        names = [name for run in runs for name in (*run.operands, *run.writes)]
    else:
        names = call.paths or [str(value) for _, value in leaves(call.fields) if not isinstance(value, bool)]
    return {name.rpartition("/")[2] for name in names if len(name) < 1000}
