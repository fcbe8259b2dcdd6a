"""Wrap a function that calls a model. Its caller gets the same replies and errors as without."""

import asyncio
import functools
import inspect
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ledger.codec import Json
from ledger.encoding import plain
from ledger.errors import BadInput
from ledger.formats.chunks import Assembly, assembly_for
from ledger.formats.reply import ProviderReply, read_reply
from ledger.formats.usage import prompt_tokens
from ledger.tracking.request import read_request
from ledger.wrap.sender import CallSender, Exchange
from ledger.wrap.streams import HelperTap, is_helper, is_stream, tapped

if TYPE_CHECKING:
    from ledger.wrap.guard import Guard


def wrapped(function: Callable[..., Any], sender: CallSender, guard: "Guard | None") -> Callable[..., Any]:
    if not callable(function):
        raise BadInput("wrap a function, such as litellm.completion or client.chat.completions.create")
    names = _positional_names(function)

    @functools.wraps(function)
    def call_model(*args: Any, **kwargs: Any) -> Any:
        call = _Call(sender, guard, dict(zip(names, args, strict=False)) | kwargs)
        changed = call.begin(getattr(function, "keywords", {}))
        args = (
            *(changed.pop(name, arg) for name, arg in zip(names, args, strict=False)),
            *args[len(names) :],
        )
        try:
            result = function(*args, **kwargs | changed)
        except BaseException as error:
            call.end(error)
            raise
        return call.awaited(result) if inspect.isawaitable(result) else call.returned(result)

    @functools.wraps(function)
    async def await_model(*args: Any, **kwargs: Any) -> Any:
        if guard and guard.needs_session:
            await asyncio.to_thread(guard.wait_for_session)
        return await call_model(*args, **kwargs)

    # The SDKs hide their coroutine functions behind a plain decorator.
    return await_model if inspect.iscoroutinefunction(inspect.unwrap(function)) else call_model


class _Call:
    def __init__(self, sender: CallSender, guard: "Guard | None", arguments: Json) -> None:
        self._sender, self._guard, self._arguments = sender, guard, arguments
        self._exchange: Exchange | None = None
        self._assembly: Assembly | None = None
        self._ended = False

    def begin(self, preset: Json) -> Json:
        """Record the request. Returns the arguments to send in place of the caller's."""
        sender, guard, passed = self._sender, self._guard, None
        # An iterator can be read only once.
        changed = {
            name: list(value)
            for name in ("messages", "input", "system", "tools")
            if isinstance(value := self._arguments.get(name), Iterator)
        }
        arguments = self._arguments = preset | self._arguments | changed
        sender.end_stream(_reader())
        if guard is None:
            with sender.quietly("a request"):
                self._exchange = sender.begin(read_request(arguments))
            return changed
        guard.wait_for_session()
        with sender.quietly("a request"):
            self._exchange = guard.begin(read_request(arguments))
            if guard.restates:
                name = "messages" if "messages" in arguments else "input"
                given = arguments.get(name) or []
                listed = [{"role": "user", "content": given}] if isinstance(given, str) else list(given)
                if len(sent := guard.restate(self._exchange, listed)) > len(listed):
                    changed[name] = sent
            passed = guard.check_budget()
        guard.signal(passed)
        return changed

    async def awaited(self, pending: Awaitable[Any]) -> Any:
        try:
            result = await pending
        except BaseException as error:
            self.end(error)
            raise
        return self.returned(result)

    def returned(self, result: Any) -> Any:
        if self._exchange and is_stream(result):
            return tapped(result, self)
        if self._exchange and is_helper(result):
            return HelperTap(result, self)
        with self._sender.quietly("a reply"):
            self._finish(read_reply(plain(result)))
        return result

    def collect(self, snapshot: Any, error: BaseException | None) -> None:
        with self._sender.quietly("a reply"):
            if body := plain(snapshot):
                finished = body.get("stop_reason") or any(
                    c.get("finish_reason") for c in body.get("choices", ())
                )
                self._finish(read_reply(body), finished=bool(finished), error=error)

    def add_chunk(self, chunk: Any) -> None:
        if self._ended and self._assembly and self._assembly.complete:
            return
        with self._sender.quietly("part of a reply"):
            fields = plain(chunk)
            if self._assembly is None:
                options = self._arguments.get("stream_options") or {}
                self._assembly = assembly_for(fields, usage_follows=bool(options.get("include_usage")))
            self._assembly.add(fields)
            self._ended, self._sender.streams[_reader()] = False, self.end
            if self._assembly.complete:  # The caller may stop reading here, and run the tools.
                self.end()

    def end(self, error: BaseException | None = None) -> None:
        if self._ended:
            return
        self._ended = True
        with self._sender.quietly("a reply"):
            self._sender.streams = {by: end for by, end in self._sender.streams.items() if end != self.end}
            if self._assembly:
                self._finish(read_reply(self._assembly.body()), finished=self._assembly.finished, error=error)
            if error:
                self._sender.fail(error)

    def _finish(
        self, reply: ProviderReply, *, finished: bool = True, error: BaseException | None = None
    ) -> None:
        if not finished:
            reply.status = "error" if isinstance(error, Exception) else "aborted"
        if self._exchange:
            if self._guard:
                self._guard.calibrate(prompt_tokens(reply.usage))
            self._sender.finish(self._exchange, reply)


def _reader() -> object:
    """The task or thread that is running. When it makes a new call, it has given up its last stream."""
    with suppress(RuntimeError):
        return asyncio.current_task() or threading.get_ident()
    return threading.get_ident()


def _positional_names(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return []
    names = [
        each.name for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
    ]
    passes_on = not names and any(each.kind is each.VAR_POSITIONAL for each in parameters)
    return ["model", "messages"] if passes_on else names
