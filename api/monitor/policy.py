"""The rules that every session is held to: the file of `TURNLEDGER_RULES`, or its last good contents."""

import logging
import time
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from pydantic import BaseModel

from api.monitor.alerts import add_alerts, unchecked
from api.monitor.settings import MonitorSettings
from api.monitor.state import read_state, write_state
from ledger.errors import BadInput, bad_input
from ledger.files import MAX_BYTES
from ledger.rules import Rule, load_rules
from ledger.store import SessionInfo, Store

WRITING_SECONDS = 1
"""A bad file is reported only after this long, since it may be half written."""

logger = logging.getLogger("turnledger")


class Policy(BaseModel, frozen=True):
    file: str = ""
    rules: list[Rule] = []

    @cached_property
    def digest(self) -> str:
        rules = self.model_dump_json(include={"rules"}, exclude_defaults=True)
        return sha256(rules.encode()).hexdigest()[:16]


def stored_policy(store: Store) -> Policy:
    """The one that the monitor last read."""
    return Policy.model_validate(read_state(store, "policy") or {})


def is_trial(info: SessionInfo) -> bool:
    """An experiment's sessions are meant to break rules, so they raise no alert."""
    return info.agent == "experiment" and "experiment" in (info.labels or ())


class PolicyFile:
    def __init__(self, store: Store, settings: MonitorSettings) -> None:
        self._store, self._settings = store, settings
        self._policy: Policy | None = None
        self._version = ""
        self._fault: tuple[BadInput, float] | None = None

    def current(self) -> Policy:
        """Raises `BadInput` if the file is bad and there has never been a good one."""
        file = self._settings.rules
        if (version := _version(file)) != self._version or self._policy is None:
            self._policy, self._version = self._read(file), version
        if self._fault and time.monotonic() >= self._fault[1]:
            self._report(self._fault[0])
        return self._policy

    def _read(self, file: Path | None) -> Policy:
        last, self._fault = stored_policy(self._store), None
        try:
            with bad_input("TURNLEDGER_RULES"):
                policy = Policy(file=str(file), rules=load_rules(file)) if file else Policy()
        except BadInput as error:
            if last.file != str(file):
                raise
            self._fault = error, time.monotonic() + WRITING_SECONDS
            return last
        if (policy.file, policy.digest) != (last.file, last.digest):
            write_state(self._store, "policy", policy.model_dump(mode="json", exclude_defaults=True))
            logger.info("the policy now has %d rules", len(policy.rules))
        return policy

    def _report(self, error: BadInput) -> None:
        what = "The rules file was refused, and the last good one still holds"
        with self._store.database.write() as connection:
            alert = unchecked("", 0, what, error, (self._version,))
            add_alerts(self._store, connection, [alert], self._settings.sent)
        logger.error("%s", alert.finding.message)
        self._fault = None


def _version(file: Path | None) -> str:
    """With its contents, since two writes can share a time."""
    if file is None:
        return ""
    with suppress(OSError), file.open("rb") as opened:
        return f"{file.stat().st_mtime_ns} {sha256(opened.read(MAX_BYTES + 1)).hexdigest()}"
    return f"unreadable on {time.gmtime()[:3]}"
