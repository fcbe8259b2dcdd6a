"""The agents' processes, and what each was told about its events."""

import json
import os
import subprocess
import sys
import threading

from tests.support.services import ROOT, eventually

PATIENCE = 120


class Agent:
    def __init__(self, name, url, spool):
        self.name = name
        self.acknowledged = set()
        self.settled = self.refusals = 0
        self.reason = None
        self.process = subprocess.Popen(
            [sys.executable, "-m", "tests.faults.agent", name, url],
            cwd=ROOT,
            env=os.environ | {"TURNLEDGER_SPOOL": str(spool)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        with self.process.stdout as lines:
            for outcome, detail in map(json.loads, lines):
                if outcome == "refused":
                    self.reason = detail
                    self.refusals += 1
                    continue
                if outcome == "acknowledged":
                    self.acknowledged.update(range(*detail))
                self.settled = detail[1]


class Load:
    """Eight agents, on every way into the ledger. They send when they are allowed to, all at once."""

    def __init__(self, deployment):
        urls = {
            "nats1": deployment.nats_url,
            "nats2": deployment.nats_url,
            "publisher": deployment.nats_url,
            "requests": deployment.nats_url,
            "children": deployment.nats_url,
            "otlp": deployment.servers[0].url,
            "http": deployment.servers[0].url,
            "database": deployment.database_url,
        }
        self.agents = {name: Agent(name, url, deployment.folder / name) for name, url in urls.items()}
        self.allowed = 0
        """How many events each agent may have sent."""
        self.step = 1
        """How many more it sends in each stage of a fault."""

    def allow(self, events):
        self.allowed += events
        for agent in self.agents.values():
            print(self.allowed, file=agent.process.stdin, flush=True)

    def until_settled(self, *names, events=None):
        """Wait until these agents, or all, have an answer for so many events, or for all that are allowed."""
        for name in names or self.agents:
            self._until(name, "was answered", lambda agent: agent.settled >= (events or self.allowed))

    def until_refused(self, name):
        """Send more until this agent is refused. So a fault that does not bite fails the run."""
        before = self.agents[name].refusals
        self.allow(self.step)
        self._until(name, "was refused", lambda agent: agent.refusals > before)

    def close(self):
        for agent in self.agents.values():
            agent.process.kill()
            agent.process.wait()
            agent.process.stdin.close()

    def _until(self, name, what, condition):
        agent = self.agents[name]
        try:
            eventually(lambda: condition(agent) or agent.process.poll() is not None, PATIENCE)
        except AssertionError:
            raise AssertionError(f"the agent {name} never {what}; its last refusal: {agent.reason}") from None
        assert agent.process.poll() is None, f"the agent {name} ended"
