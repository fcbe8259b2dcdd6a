"""The interface of a compactor."""

from collections.abc import Callable
from typing import Protocol

from ledger.codec import Json

Messages = list[Json]
"""OpenAI chat messages, without the system prompt, which survives every compaction."""

Summarise = Callable[[Messages, str], str]
"""Has the model answer a prompt after these messages."""


class Compactor(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def variants(self) -> int:
        """How many results to draw: more than one where they vary, as summaries do."""

    def compact(self, messages: Messages, summarise: Summarise) -> Messages:
        """The history that takes the place of `messages`, which it must not change."""


def exchanges(messages: Messages) -> list[Messages]:
    """Each message together with the tool results that answer it. An API refuses one without the other."""
    found: list[Messages] = []
    for message in messages:
        if message["role"] == "tool" and found:
            found[-1].append(message)
        else:
            found.append([message])
    return found
