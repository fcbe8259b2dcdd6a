"""Pass a streamed reply through untouched, and tell a listener what went by."""

from collections.abc import AsyncIterator, Iterator
from typing import Any, Protocol, Self


class Listener(Protocol):
    def hear(self, chunk: Any) -> None: ...

    def end(self, error: BaseException | None = None) -> None:
        """The stream ran out, failed or was closed. This may be said more than once."""


def tapped(stream: Any, listener: Listener) -> Any:
    """litellm's streams can be read both ways, so each tap has just the methods of its stream."""
    sync, asynchronous = hasattr(stream, "__next__"), hasattr(stream, "__anext__")
    return (_BothTap if sync and asynchronous else _SyncTap if sync else _AsyncTap)(stream, listener)


def is_stream(result: Any) -> bool:
    return hasattr(result, "__next__") or hasattr(result, "__anext__")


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
        self._listener.hear(chunk)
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
        self._listener.hear(chunk)
        return chunk

    async def __aenter__(self) -> Self:
        await self._stream.__aenter__()
        return self

    async def __aexit__(self, *details: Any) -> Any:
        self._listener.end()
        return await self._stream.__aexit__(*details)


class _BothTap(_SyncTap, _AsyncTap):
    pass
