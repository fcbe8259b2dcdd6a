"""Pass a streamed reply through untouched, and tell a listener what went by."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Protocol, Self


class Listener(Protocol):
    def add_chunk(self, chunk: Any) -> None: ...

    def end(self, error: BaseException | None = None) -> None:
        """The stream ran out, failed or was closed. This may be said more than once."""

    def collect(self, snapshot: Any, error: BaseException | None) -> None:
        """A `stream` helper was left, holding this much of the reply."""


def tapped(stream: Any, listener: Listener) -> Any:
    """litellm's streams can be read both ways, so each tap has just the methods of its stream."""
    sync, asynchronous = hasattr(stream, "__next__"), hasattr(stream, "__anext__")
    return (_BothTap if sync and asynchronous else _SyncTap if sync else _AsyncTap)(stream, listener)


def is_stream(result: Any) -> bool:
    return hasattr(result, "__next__") or hasattr(result, "__anext__")


def is_helper(result: Any) -> bool:
    """Whether it came from a client's `stream` method, which assembles the reply by itself."""
    return type(result).__name__.endswith(("MessageStreamManager", "ChatCompletionStreamManager"))


class HelperTap:
    def __init__(self, manager: Any, listener: Listener) -> None:
        self._manager, self._listener = manager, listener
        self._stream: Any = None

    def __enter__(self) -> Any:
        with self._opening():
            self._stream = self._manager.__enter__()
        return self._stream

    async def __aenter__(self) -> Any:
        with self._opening():
            self._stream = await self._manager.__aenter__()
        return self._stream

    def __exit__(self, *details: Any) -> Any:
        self._listener.collect(self._snapshot(), details[1])
        return self._manager.__exit__(*details)

    async def __aexit__(self, *details: Any) -> Any:
        self._listener.collect(self._snapshot(), details[1])
        return await self._manager.__aexit__(*details)

    @contextmanager
    def _opening(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._listener.end(error)
            raise

    def _snapshot(self) -> Any:
        for name in ("current_message_snapshot", "current_completion_snapshot"):
            with suppress(AttributeError, AssertionError):  # The SDKs assert that a chunk has been read.
                return getattr(self._stream, name)
        return None


class _Tap:
    def __init__(self, stream: Any, listener: Listener) -> None:
        self._stream, self._listener = stream, listener

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._stream)  # Callers tell a stream from a whole reply with `isinstance`.

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._stream, name)
        if name not in ("close", "aclose"):
            return found

        def close() -> Any:
            self._listener.end()
            return found()

        return close


class _SyncTap(_Tap):
    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        try:
            chunk = next(self._stream)
        except BaseException as error:
            self._listener.end(None if isinstance(error, StopIteration) else error)
            raise
        self._listener.add_chunk(chunk)
        return chunk

    def __enter__(self) -> Self:
        self._stream.__enter__()
        return self

    def __exit__(self, *details: Any) -> Any:
        self._listener.end()
        return self._stream.__exit__(*details)


class _AsyncTap(_Tap):
    def __aiter__(self) -> AsyncIterator[Any]:
        return self

    async def __anext__(self) -> Any:
        try:
            chunk = await anext(self._stream)
        except BaseException as error:
            self._listener.end(None if isinstance(error, StopAsyncIteration) else error)
            raise
        self._listener.add_chunk(chunk)
        return chunk

    async def __aenter__(self) -> Self:
        await self._stream.__aenter__()
        return self

    async def __aexit__(self, *details: Any) -> Any:
        self._listener.end()
        return await self._stream.__aexit__(*details)


class _BothTap(_SyncTap, _AsyncTap):
    pass
