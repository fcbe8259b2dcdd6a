"""Follow the tools of an Agents SDK run: which were approved, and which have an agent running inside."""

from dataclasses import dataclass, field
from hashlib import sha256
from itertools import takewhile
from typing import Any
from weakref import WeakKeyDictionary

from agents import Agent, RunContextWrapper, get_current_trace
from agents.tool_context import ToolContext

from ledger.codec import Json
from ledger.recorder import Recorder
from ledger.wrap.sender import CallSender


@dataclass
class RunningTool:
    trace: object
    caller: Recorder
    subagents: dict[int, tuple[object, Recorder]] = field(default_factory=dict)
    """By the id of a run's context, which is held so that no other object takes that id."""


@dataclass
class RunState:
    """What all the hooks and sessions of one recorder share."""

    tools: dict[str, RunningTool] = field(default_factory=dict)
    callers: dict[str, Recorder] = field(default_factory=dict)
    """For each call that a subagent made, its recorder."""
    decided: set[str] = field(default_factory=set)

    def recorder_for(self, context: RunContextWrapper[Any], agent: Agent[Any]) -> Recorder | None:
        """A subagent's, if a tool of the same trace is running. An agent's own model is never called then."""
        running = {call_id: tool for call_id, tool in self.tools.items() if tool.trace is get_current_trace()}
        for tool in running.values():
            if id(context) in tool.subagents:
                return tool.subagents[id(context)][1]
        if not running:
            return None
        # `as_tool` says which call it is. Otherwise it is the first that has started no agent yet.
        told = context.tool_call_id if isinstance(context, ToolContext) else None
        call_id = (
            told if told and told in running else min(running, key=lambda id: len(running[id].subagents))
        )
        tool = running[call_id]
        name = sha256(f"{call_id} {len(tool.subagents)}".encode()).hexdigest()[:8]
        tool.subagents[id(context)] = context, tool.caller.subagent(call_id, name=name, agent=agent.name)
        return tool.subagents[id(context)][1]

    def record_approvals(self, sender: CallSender, context: Any, items: list[Any]) -> None:
        """For the calls since the latest prompt that have a result. No hook hears of a rejected one."""
        turn = list(takewhile(lambda item: item.get("role") != "user", reversed(items)))
        answered = {item.get("call_id") for item in turn if item.get("type") == "function_call_output"}
        for item in reversed(turn) if context else ():
            if item.get("type") == "function_call" and item["call_id"] in answered:
                self.record_approval(sender, context, item["name"], item["call_id"])

    def record_approval(
        self, sender: CallSender, context: RunContextWrapper[Any], tool: str, call_id: str
    ) -> None:
        approved = context.is_tool_approved(tool, call_id)
        if approved is not None and call_id not in self.decided:
            self.decided.add(call_id)
            verdict: Json = {"state": "granted"} if approved else {"state": "denied", "stopped": True}
            sender.record("approval", verdict | {"call_id": call_id, "by": "user"})


_states = WeakKeyDictionary[Recorder, RunState]()


def state_of(log: Recorder) -> RunState:
    return _states.setdefault(log, RunState())
