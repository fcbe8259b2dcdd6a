import io
import json
import os
import sys

import pytest

from api.hook import run, saver
from tests.support.transcripts import Claude


class Agent(Claude):
    """Claude Code as the hook meets it: a transcript, a project, and a payload for each event."""

    def __init__(self, folder, cli, monkeypatch):
        super().__init__()
        self.project, self.transcript = folder / "project", folder / "transcripts" / "s.jsonl"
        self._cli, self._monkeypatch = cli, monkeypatch
        self.project.mkdir()
        monkeypatch.chdir(self.project)

    def say(self, *prompts):
        for prompt in prompts:
            self.user(prompt)
            self.assistant("Done.")

    def payload(self, event, **fields):
        self.write(self.transcript)
        common = {"session_id": "s", "transcript_path": str(self.transcript), "cwd": str(self.project)}
        return json.dumps({**common, "hook_event_name": event, **fields}).encode()

    def send(self, raw):
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(raw)))
        outcome = self._cli("hook")
        assert outcome.code == 0
        return outcome

    def hook(self, event, **fields):
        return self.send(self.payload(event, **fields))

    def restated(self, **fields):
        outcome = self.hook("SessionStart", source="compact", **fields)
        return outcome.json["hookSpecificOutput"]["additionalContext"] if outcome.out else ""

    def quotes(self, **fields):
        return [line[2:] for line in self.restated(**fields).splitlines() if line.startswith("- ")]


@pytest.fixture
def agent(tmp_path, cli, monkeypatch):
    return Agent(tmp_path, cli, monkeypatch)


@pytest.fixture
def saving_here(monkeypatch, open_store):
    """The same import without a new process, whose start takes a second."""

    class Saving:
        def __init__(self, transcript, linger=False):
            self.transcript = transcript

        def wait(self):
            if self.transcript.is_file():
                with open_store(os.environ["TURNLEDGER_DB"]) as store:
                    saver.save(store, self.transcript)
            return True

    monkeypatch.setattr(run, "Saving", Saving)
