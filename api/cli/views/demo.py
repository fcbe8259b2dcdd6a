"""The demo's steps, each with the command that does the same on a user's own ledger."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from api.cli.output import say, showing_progress
from api.cli.views import explanation, replay
from api.cli.views.sessions import show_context, show_timeline
from api.cli.views.usage import show_estimate
from api.cli.views.verdict import show_verdict
from api.demo import agent
from api.demo.recorded import Recording
from api.demo.stage import Stage
from ledger.responses import points
from probes.analysis import Analysis
from probes.explain.run import EXPLAIN
from probes.options import Options
from probes.replay.run import REPLAY
from probes.work import Work
from replayer.estimate import Estimate


@dataclass
class Tour:
    stage: Stage
    options: Options
    recording: Recording | None

    def run(self) -> None:
        store = self.stage.wiring.store
        self._publish()
        at = list(points(store.events(agent.SESSION)))[-1].at

        _step("What happened: the user rejects redis, and the agent installs it", "timeline")
        show_timeline(store.events(agent.SESSION), whole=True)

        _step("What the model saw: the summary has lost the rejection", f"context --at {at}")
        show_context(store.context(agent.SESSION, at), whole=True)

        _step("Did the compaction change the decision?", f"replay --at {at}")
        if self.recording and self.options.max_calls == 0:
            say(f"These samples were recorded from a real model: {self.recording.description}", "yellow")
            say("No model is called. To call one, give --model.\n", "yellow")
        self._run(REPLAY, at, replay.show)

        _step("Which lost event caused it, and what restores the decision?", f"explain --at {at}")
        self._run(EXPLAIN, at, explanation.show)

    def _run(self, analysis: Analysis[Any, Any], at: int, show: Callable[[Any], None]) -> None:
        options = analysis.options.validated({**dict(self.options), "session": agent.SESSION, "at": at})
        with showing_progress() as progress:
            work = Work(self.stage.wiring, options, progress)
            if self.recording:
                work.sampler.samples = self.recording
            result = analysis.perform_and_keep(options, work)
        if isinstance(result, Estimate):
            show_estimate(result)
        else:
            show(result)
            show_verdict(result)

    def _publish(self) -> None:
        store, inlet = self.stage.wiring.store, self.stage.inlet
        last = agent.publish(inlet)
        self.stage.wait_for(store.session_ids)
        self.stage.wait_for(lambda: any(event.id == last for event in store.events(agent.SESSION)))
        way = "HTTP, as nats-server is not installed" if inlet == self.stage.url else "NATS"
        say(f"An example agent published its session through {way} ({inlet}).")


def _step(title: str, command: str) -> None:
    name, _, options = command.partition(" ")
    say(f"\n{title}", "bold cyan")
    say(f"$ turnledger {name} {agent.SESSION} {options}".rstrip() + "\n", "dim")
