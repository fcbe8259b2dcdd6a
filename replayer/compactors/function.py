"""The user's own compactor: a Python function from messages to messages, or to a summary."""

import asyncio
import copy
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from ledger.codec import dumps, loads
from ledger.context import MemoryLog, build_context
from ledger.errors import BadInput
from ledger.formats.chat import entries
from replayer.compactors.compactor import Messages, Summarise

_running = threading.RLock()


@dataclass(eq=False)
class Project:
    """Where the user's code imports from."""

    folders: list[str] = field(default_factory=list)
    api: dict[str, ModuleType] = field(default_factory=dict)

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Its prints stay out of a JSON document, and `api` means its own package and not the command's."""
        with _running, redirect_stdout(sys.stderr):
            ours = _take_api() if hasattr(sys.modules.get("api"), "IS_TURNLEDGERS") else {}
            sys.modules.update(self.api)
            sys.path[:0] = self.folders
            try:
                yield
            finally:
                for folder in self.folders:
                    sys.path.remove(folder)
                if ours:
                    self.api = _take_api()
                    sys.modules.update(ours)


def _take_api() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] == "api"}


@dataclass(frozen=True)
class Function:
    name: str
    function: Callable[[Messages], Any]
    variants: int = 1
    project: Project = field(default_factory=Project, compare=False)

    def compact(self, messages: Messages, summarise: Summarise) -> Messages:
        try:
            with self.project.entered():
                result = self.function(copy.deepcopy(messages))
                result = asyncio.run(result) if inspect.iscoroutine(result) else result
        except (Exception, SystemExit) as error:
            raise BadInput(f"the compactor {self.name} raised {error!r}") from None
        if isinstance(result, str):
            return [{"role": "user", "content": result}]
        if not isinstance(result, list):
            raise BadInput(f"the compactor {self.name} must return a list of messages or a summary")
        try:
            return _as_sent(loads(dumps(result)))
        except BadInput as error:
            raise BadInput(f"the compactor {self.name} returned a bad message: {error}") from None


def _as_sent(messages: list[Any]) -> Messages:
    """Pair calls and results as in any context, since a slice such as `messages[-5:]` can part them."""
    log = MemoryLog()
    for number, message in enumerate(messages):
        for entry in entries(message):
            log.add(entry.type, entry.data | {"response_id": f"r{number}"})
    return build_context(log).messages
