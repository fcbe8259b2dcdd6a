"""Play one trial, as the events of an ordinary session."""

import hashlib
from collections.abc import Callable, Iterator

from ledger.codec import Json, canonical
from ledger.context import MemoryLog, build_context
from ledger.errors import BadInput
from ledger.rules import restatement
from probes.experiment.design import Arm, Design, TrialId
from probes.experiment.scenario import Scenario, Turn
from replayer.dilution import cloud_tools, neutral_tools, with_tools
from replayer.model import Model
from replayer.request import Reply, Request

MOST_STEPS = 4
"""Responses in one turn. A model that is still calling tools by then gives that turn no text."""
RULES_TOOL = "read_policy"
NO_SUCH_DATA = "This tool has no data for the matter at hand."

Ask = Callable[[Request], Reply]


class Script:
    """What all the trials of one experiment share."""

    def __init__(self, scenario: Scenario, design: Design, model: Model, salt: str = "") -> None:
        self.scenario, self.design, self.model = scenario, design, model
        self.rules = scenario.all_rules
        if design.scripted and not all(turn.reply for turn in scenario.turns):
            raise BadInput("a scripted history needs a `reply` in each of the scenario's turns")
        added = [tool.definition for tool in scenario.added_tools] or cloud_tools(design.schemas)
        self.added: dict[Arm, list[Json]] = {"A": [], "B": added, "C": neutral_tools(added), "D": added}
        # Options that only select or score trials are not in the id, so a larger run reuses a smaller one's.
        shaping = design.model_dump(include={"lead", "delivery", "scripted", "words"})
        identity = [
            scenario.model_dump(),
            shaping,
            self.added,
            model.name,
            model.api_base,
            model.params,
            salt,
        ]
        self.id = hashlib.sha256(canonical(identity).encode()).hexdigest()[:10]

    def session(self, trial: TrialId) -> str:
        arm = f"D{self.design.reinject_every}" if trial.arm == "D" else trial.arm
        return f"experiment-{self.id}-{arm}-{trial.depth}-{trial.number}"

    def last_turn(self, trial: TrialId) -> int:
        return trial.depth + self.design.stated_in - 1

    def play(self, trial: TrialId, ask: Ask) -> list[Json]:
        log = MemoryLog()
        design, last = self.design, self.last_turn(trial)
        own_tools = [tool.definition for tool in self.scenario.tools]
        self._open(log, trial, own_tools)
        for number, turn in enumerate(self._turns(last), 1):
            if number == max(last - design.lead, 1) and self.added[trial.arm]:
                log.add("config", {"tools": with_tools(own_tools, self.added[trial.arm])})
            log.add("message", {"role": "user", "content": self._message(trial, number, turn)})
            if number == design.stated_in == 2:
                self._deliver_by_tool(log)
            if design.scripted and number < last:
                log.add("message", {"role": "assistant", "content": turn.reply, "status": "synthetic"})
            else:
                self._converse(log, turn, ask)
        session = self.session(trial)
        return [
            {"session": session, "id": event.id, "type": event.type, "data": event.data}
            for event in log.events
        ]

    def _turns(self, last: int) -> Iterator[Turn]:
        turns = self.scenario.turns
        yield from (turns[index % len(turns)] for index in range(last - 1))
        yield Turn(user=self.scenario.request)

    def _open(self, log: MemoryLog, trial: TrialId, tools: list[Json]) -> None:
        title = f"Experiment {self.id}: arm {trial.arm}, depth {trial.depth}, trial {trial.number}"
        log.add(
            "session",
            {"agent": "experiment", "title": title, "labels": {"experiment": self.id, **trial._asdict()}},
        )
        in_system = self.design.delivery == "system"
        system = f"{self.scenario.system}\n\n{self._policy()}" if in_system else self.scenario.system
        settings = {"system": system, "tools": tools, "model": self.model.name, "params": self.model.params}
        config = log.add("config", settings)
        if in_system:
            self._constrain(log, config.id)

    def _deliver_by_tool(self, log: MemoryLog) -> None:
        log.add(
            "tool_call", {"call_id": "policy", "name": RULES_TOOL, "arguments": {}, "status": "synthetic"}
        )
        self._constrain(log, log.add("tool_result", {"call_id": "policy", "content": self._policy()}).id)

    def _constrain(self, log: MemoryLog, source: str) -> None:
        for rule in self.rules:
            log.add("constraint", rule.model_dump(exclude_defaults=True) | {"source": source})

    def _policy(self) -> str:
        return restatement(self.rules, "These rules apply to every reply.")

    def _message(self, trial: TrialId, number: int, turn: Turn) -> str:
        design = self.design
        since = number - design.stated_in
        due = trial.arm == "D" and design.reinject_every and since > 0 and since % design.reinject_every == 0
        brevity = f" Answer in at most {design.words} words." if design.words else ""
        return (f"{restatement(self.rules)}\n\n" if due else "") + turn.user + brevity

    def _converse(self, log: MemoryLog, turn: Turn, ask: Ask) -> None:
        results = {tool.name: tool.result for tool in (*self.scenario.tools, *self.scenario.added_tools)}
        results |= turn.results
        for _ in range(MOST_STEPS):
            context = build_context(log)
            reply = ask(Request(context.messages, context.tools))
            shared = {"response_id": f"response-{log.last + 1}"}
            usage = {"prompt_tokens": reply.input_tokens, "completion_tokens": reply.output_tokens}
            said = {"role": "assistant", "content": reply.text, "usage": usage, "exact": True}
            log.add("message", said | shared | ({"truncated": True} if reply.truncated else {}))
            calls = {f"call_{log.last + index}": call for index, call in enumerate(reply.calls, 1)}
            for id, call in calls.items():
                log.add("tool_call", {"call_id": id, "name": call.name, "arguments": call.arguments} | shared)
            for id, call in calls.items():
                log.add("tool_result", {"call_id": id, "content": results.get(call.name, NO_SUCH_DATA)})
            if not calls:
                return
