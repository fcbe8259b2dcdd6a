"""Deliver to a turnledger server over HTTP."""

import re
from contextlib import closing

# httpx would import it in our thread, and a child that is forked at that moment would wait for it for ever.
import httpcore  # noqa: F401
import httpx
import orjson

from ledger.delivery.transport import Line, Refuse, as_array, batches, check_ledger
from ledger.destination import Destination
from ledger.errors import Unavailable
from ledger.stream.names import LEDGER_HEADER

BODY_BYTES = 4 * 1024 * 1024
CONNECT_SECONDS = 2
REPLY_SECONDS = 5
SECONDS_PER_MEGABYTE = 1
OUTAGES = (401, 404, 408, 429, 502, 503, 504)
"""Statuses that say nothing about the body."""
CUT_OFF = (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError)


class HttpTransport:
    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._root = destination.url.partition("?")[0].rstrip("/").removesuffix("/v1/events")
        self._headers = {"Content-Type": "application/json"}
        if destination.token:
            self._headers["Authorization"] = f"Bearer {destination.token}"
        self._pool: httpx.HTTPTransport | None = None
        self._found: str | None = None

    def send(self, lines: list[Line], refuse: Refuse, ledger: str | None = None) -> str | None:
        for batch in batches((line for _, line in lines), BODY_BYTES):
            self._send(batch, refuse, ledger)
        return self._found

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close()
        self._pool = None

    def request(
        self, method: str, path: str, body: bytes = b"", ledger: str | None = None
    ) -> tuple[int, bytes]:
        timeout = httpx.Timeout(
            REPLY_SECONDS + SECONDS_PER_MEGABYTE * len(body) / 1e6, connect=CONNECT_SECONDS
        )
        headers = self._headers | ({LEDGER_HEADER: ledger} if ledger else {})
        request = httpx.Request(
            method,
            self._root + path,
            headers=headers,
            content=body,
            extensions={"timeout": timeout.as_dict()},
        )
        try:
            # No `httpx.Client`, which would log each request in the agent's log and use the agent's proxy.
            if self._pool is None:
                self._pool = httpx.HTTPTransport(
                    self._destination.scheme == "https" and self._destination.tls()
                )
            with closing(self._pool.handle_request(request)) as response:
                found = response.headers.get(LEDGER_HEADER, "")
                self._found = found if re.fullmatch("[0-9a-f]{16}", found) else None  # It will name a file.
                check_ledger(self._destination.name, self._found, ledger)
                return response.status_code, response.read()
        except (OSError, httpx.HTTPError) as error:
            raise Unavailable(f"cannot reach {self._destination.name}: {error}") from error

    def _send(self, batch: list[bytes], refuse: Refuse, ledger: str | None) -> None:
        """A proxy may fail on one event. If this body fails twice and an empty one does not, halve it."""
        if not self._post(batch, refuse, ledger):
            return
        if problem := self._post([], refuse, ledger):
            raise Unavailable(problem)
        if not (problem := self._post(batch, refuse, ledger)):
            return
        if len(batch) == 1:
            refuse(batch[0], problem)
        else:
            self._send(batch[: len(batch) // 2], refuse, ledger)
            self._send(batch[len(batch) // 2 :], refuse, ledger)

    def _post(self, batch: list[bytes], refuse: Refuse, ledger: str | None) -> str | None:
        """What went wrong, where the body may be the cause. An outage raises."""
        try:
            status, reply = self.request("POST", "/v1/events", as_array(batch), ledger)
        except Unavailable as error:
            if isinstance(error.__cause__, CUT_OFF):
                return str(error)
            raise
        if status == 200:
            for rejection in orjson.loads(reply)["rejected"]:
                refuse(batch[rejection["index"]], rejection["reason"])
            return None
        if status == 413:
            return f"{self._destination.name} refuses a body of this size"
        advice = "; give `token=` one with the write scope" if status in (401, 403) else ""
        if status in OUTAGES:
            raise Unavailable(f"{self._destination.name} answered {status}{advice}")
        return f"{self._destination.name} answered {status}{advice}"
