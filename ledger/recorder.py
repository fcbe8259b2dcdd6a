"""Record a session from inside an agent."""

import asyncio
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack, cast

from ledger.codec import Json
from ledger.delivery import DeliveryOptions, Producer
from ledger.destination import Destination
from ledger.errors import BadInput
from ledger.events import holds_calls
from ledger.forks import fork_safe_lock
from ledger.wrap.recent import RecentEvents

if TYPE_CHECKING:  # These load on first use, so an agent that only records starts sooner.
    from ledger.rules import Rule
    from ledger.wrap.check import Clearance
    from ledger.wrap.guard import GuardOptions
    from ledger.wrap.sender import CallSender
    from ledger.wrap.session_copy import SessionCopy

Function = TypeVar("Function", bound=Callable[..., Any])


class Recorder:
    """Writes one session. Use it in a `with`, or call `close`.

    Each recording method returns the event's id at once, from any thread or coroutine. Further keywords
    become fields of the event's `data`, except `id` and `time`, which go on the event itself.

    Args:
        url: `nats://…`, `tls://…`, `http(s)://…`, `sqlite:///…` or `postgresql://…`.
        session: The session's id: 1 to 200 characters, without `/`.
        token: For HTTP, a bearer token (default: TURNLEDGER_TOKEN). For NATS, the server's token.
        credentials: A NATS `.creds` file (default: TURNLEDGER_NATS_CREDENTIALS).
        tls_ca: The certificates to trust in place of the system's (default: TURNLEDGER_TLS_CA).
        tls_cert: A client certificate (default: TURNLEDGER_TLS_CERT).
        tls_key: Its key, unless that is in the same file.
        spool: The folder where events wait while the destination is down (default: TURNLEDGER_SPOOL).
        spool_bytes: How much may wait there. Later events are dropped, and counted in `dropped`.
        redact: True, or a `ledger.Redactor`, masks secrets before an event leaves the process.
    """

    def __init__(self, url: str, session: str, **options: Unpack[DeliveryOptions]) -> None:
        self.session = session
        self._url, self._options = url, options
        self._producer = Producer(url, session, **options)
        self._destination = Destination.of(url, options)
        self._recent = RecentEvents()
        self._ancestors: dict[str, list[bytes]] = {}
        """For a subagent: how the recorders that it came from described their sessions."""
        self._sender: CallSender | None = None
        self._copy: SessionCopy | None = None
        self._starting = fork_safe_lock()

    def record(self, type: str, data: Any, *, id: str | None = None, time: str | None = None) -> str:
        """Record an event of any type, with `data` exactly as given."""
        id, payload = self._producer.send(type, data, id, time)
        if payload is not None:
            self._recent.add(id, type, payload)
        return id

    def describe(self, **fields: Any) -> str:
        """Say what the session is: `agent`, `title`, `labels` {name: value}, `parent` {session, call_id} for
        a subagent, or `forked_from` {session, at}.
        """
        return self._record("session", {}, fields)

    def config(self, **fields: Any) -> str:
        """Set the `system` prompt, `tools` (OpenAI schemas), `model` or `params` from here on."""
        return self._record("config", {}, fields)

    def message(self, role: str, content: str | list[Json] | None, **fields: Any) -> str:
        """`role` is user, assistant, system or developer, and `content` is text or OpenAI content parts.

        Optional: `response_id`, which joins a reply to its tool calls; `usage`; `status` (aborted, error or
        synthetic); and `origin="runtime"` for a user message that no person typed.
        """
        message = {"role": role, "content": content}
        if role == "assistant" and holds_calls(fields | message):
            with suppress(BadInput):  # The ledger then refuses the message, and the agent goes on.
                return self._response(message, fields)
        return self._record("message", message, fields)

    def tool_call(self, call_id: str, name: str, arguments: Json | str, **fields: Any) -> str:
        """The model calls the tool `name` with `arguments`: an object, or the raw text that it wrote."""
        return self._record("tool_call", {"call_id": call_id, "name": name, "arguments": arguments}, fields)

    def tool_result(self, call_id: str, content: Any, **fields: Any) -> str:
        """`content` answers the call `call_id`. Pass `is_error=True` if the tool failed."""
        return self._record("tool_result", {"call_id": call_id, "content": content}, fields)

    def approval(self, state: str, **fields: Any) -> str:
        """`state` is requested, granted, denied or revoked, for one `call_id` or for an `action` (a tool).

        Optional: `by` and `reason`.
        """
        return self._record("approval", {"state": state}, fields)

    def constraint(self, rule: "Rule | Json | None" = None, /, **fields: Any) -> str:
        """A rule as in a rules file: a `Rule`, a mapping or keywords. Here `id` names the rule."""
        given = rule.model_dump(exclude_defaults=True) if rule and hasattr(rule, "model_dump") else rule
        return self.record("constraint", dict(given or {}) | fields)

    def decision(self, chosen: str | None = None, **fields: Any) -> str:
        """What was `chosen` and `rejected`, the `reason`, and the events it rests on (`because`)."""
        return self._record("decision", {}, {"chosen": chosen, **fields})

    def compaction(self, summary: str | None = None, keep: Sequence[str] | None = None, **fields: Any) -> str:
        """The context is now `summary` and then the events whose ids are in `keep`.

        Or give `context`, a list of {ref: id}, {role, content} and {opaque: True}. Optional: `trigger`,
        `tokens_before` and `tokens_after`.
        """
        return self._record("compaction", {}, {"summary": summary, "keep": keep, **fields})

    def edit(self, targets: Sequence[str], content: Any = None, **fields: Any) -> str:
        """Replace the content of the events whose ids are in `targets` or, without `content`, hide them."""
        return self._record("edit", {"targets": targets}, {"content": content, **fields})

    def rewind(self, to: str | None, **fields: Any) -> str:
        """Go back to how the context stood after the event `to`, or with None to the start."""
        return self._record("rewind", {"to": to}, fields)

    def other(self, data: Json | None = None, /, **fields: Any) -> str:
        """Anything else that is worth keeping. It has no effect on the context."""
        return self._record("other", dict(data or {}), fields)

    def subagent(self, call_id: str | None = None, *, name: str | None = None, **fields: Any) -> "Recorder":
        """A recorder for an agent that this one started, as by the tool call `call_id`.

        Its session is `<this one>.agent-<name>`, with a random name by default. Keywords go to `describe`.
        """
        session = f"{self.session[:170]}.agent-{name or os.urandom(4).hex()}"
        child = Recorder(self._url, session, **self._options)
        child._ancestors = self._ancestors | {self.session: self._recent.descriptions}
        child.describe(parent={"session": self.session} | ({"call_id": call_id} if call_id else {}), **fields)
        return child

    def wrap(self, function: Function, **guard: "Unpack[GuardOptions]") -> Function:
        """Record each call of `litellm.completion`, a client's `create` or the like: sync, async or streamed.

        With `reinject_every` the session's rules are restated to the model, and with `token_budget` a
        context that outgrows it is signalled. `decay` takes both numbers from a measurement.
        """
        from ledger.wrap.calls import wrapped

        if not guard:
            return cast(Function, wrapped(function, self.tracker, None))
        from ledger.wrap.guard import Guard

        return cast(
            Function, wrapped(function, self.tracker, Guard(self.tracker, self._session_copy(), **guard))
        )

    def check(self, call: Any) -> "Clearance":
        """Whether a tool call may run now, under the session's constraints and approvals.

        The first check reads the stored session. If that fails and this recorder was given no constraint,
        the call is not allowed, and `reason` says why.
        """
        from ledger.wrap.check import check_call

        (copy := self._session_copy()).stored.wait()
        with self.tracker.lock:
            return check_call(copy, call)

    async def acheck(self, call: Any) -> "Clearance":
        """`check`, without blocking the event loop."""
        return await asyncio.to_thread(self.check, call)

    @property
    def tracker(self) -> "CallSender":
        """What wrappers and framework adapters record model calls through."""
        from ledger.wrap.sender import CallSender

        with self._starting:
            self._sender = self._sender or CallSender(self)
            return self._sender

    @property
    def dropped(self) -> int:
        """How many of this recorder's events were given up. Each one was logged, and shows as a gap."""
        return self._producer.dropped

    def flush(self, timeout: float | None = None) -> None:
        """Return once the destination has every event recorded so far, or raise `Unavailable`.

        Without `timeout` it waits for as long as events are getting through, and five seconds when they
        are not. What is late stays in the spool and still arrives.
        """
        self._producer.flush(timeout)

    async def aflush(self, timeout: float | None = None) -> None:
        """`flush`, without blocking the event loop."""
        await asyncio.to_thread(self.flush, timeout)

    def close(self) -> None:
        """Deliver what is left or, if the destination is down, leave it in the spool. It never raises."""
        if self._sender:
            self._sender.close()
        self._producer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)

    def _response(self, message: Json, fields: Json) -> str:
        """A provider's message with its calls inside becomes a message, and an event for each call."""
        from ledger.encoding import plain
        from ledger.formats.chat import entries

        inside = {name: fields[name] for name in ("tool_calls", "function_call") if name in fields}
        found = entries(plain(message | inside))
        fields = {name: value for name, value in fields.items() if name not in inside}
        marks = {"response_id": fields.pop("response_id", None) or f"r-{os.urandom(6).hex()}"}
        ids = [
            self._record(type, data | marks, {} if at else fields) for at, (type, data) in enumerate(found)
        ]
        return ids[0]

    def _session_copy(self) -> "SessionCopy":
        from ledger.wrap.session_copy import SessionCopy

        with self._starting:
            self._copy = self._copy or SessionCopy(
                self.session, self._destination, self._recent, self._ancestors
            )
            return self._copy

    def _record(self, type: str, data: Json, optional: Json) -> str:
        id, time = optional.pop("id", None), optional.pop("time", None)
        for name, value in optional.items():
            if value is not None:
                data[name] = value
        return self.record(type, data, id=id, time=time)
