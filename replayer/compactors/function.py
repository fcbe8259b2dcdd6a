"""The user's own compactor: a Python function from messages to messages, or to a summary."""

import asyncio
import copy
import inspect
import pkgutil
import runpy
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ledger.chat import entries
from ledger.codec import dumps, loads
from ledger.context import MemoryLog, build_context
from ledger.errors import BadInput
from replayer.compactors.compactor import Messages, Summarise


@dataclass(frozen=True)
class Function:
    name: str
    function: Callable[[Messages], Any]
    variants: int = 1

    @classmethod
    def load(cls, place: str, name: str) -> Self:
        """From a `.py` file, which may import its neighbours, or from a module."""
        is_file = place.endswith(".py")
        sys.path.append(str(Path(place).resolve().parent if is_file else Path.cwd()))
        try:
            with redirect_stdout(sys.stderr):
                found = runpy.run_path(place) if is_file else vars(pkgutil.resolve_name(place))
        except (Exception, SystemExit) as error:
            raise BadInput(f"cannot load the compactor in {place}: {error!r}") from None
        if not callable(found.get(name)):
            raise BadInput(f"{place} has no function `{name}`; name yours like {place}:my_compactor")
        return cls(f"{Path(place).name}:{name}", found[name])

    def compact(self, messages: Messages, summarise: Summarise) -> Messages:
        try:
            with redirect_stdout(sys.stderr):  # Standard output may be a JSON document.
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
