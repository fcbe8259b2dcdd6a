"""The address of a ledger or its NATS, with the login and the spool to use for it."""

import os
import ssl
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict
from urllib.parse import parse_qsl, unquote, urlsplit

from platformdirs import user_data_path

from ledger.errors import BadInput

if TYPE_CHECKING:
    from ledger.redaction import Redactor

SPOOL_BYTES = 256 * 1024 * 1024
NATS_SCHEMES = ("nats", "tls")
POSTGRESQL_PLACE = {
    "host": "PGHOST",
    "port": "PGPORT",
    "dbname": "PGDATABASE",
    "user": "PGUSER",
    "service": "PGSERVICE",
    "options": "PGOPTIONS",
}


class DeliveryOptions(TypedDict, total=False):
    token: str | None
    """For HTTP, a bearer token (default: TURNLEDGER_TOKEN). For NATS, the server's token."""
    credentials: str | Path | None
    """A NATS `.creds` file (default: TURNLEDGER_NATS_CREDENTIALS)."""
    tls_ca: str | Path | None
    """The certificates to trust in place of the system's (default: TURNLEDGER_TLS_CA)."""
    tls_cert: str | Path | None
    """A client certificate (default: TURNLEDGER_TLS_CERT), with its key in `tls_key` or in the same file."""
    tls_key: str | Path | None
    spool: str | Path | None
    """The folder where events wait (default: TURNLEDGER_SPOOL, else `spool` in the user's data folder)."""
    spool_bytes: int
    redact: "bool | Redactor"


@dataclass(frozen=True)
class Destination:
    url: str = field(repr=False)
    token: str | None = field(repr=False)
    credentials: Path | None
    tls_ca: Path | None
    tls_cert: Path | None
    tls_key: Path | None
    spool: Path
    spool_bytes: int

    @classmethod
    def of(cls, url: str, options: DeliveryOptions | None = None) -> "Destination":
        """Fill in what the options leave out from the environment."""
        options = options or {}
        if unknown := options.keys() - DeliveryOptions.__annotations__.keys():
            known = ", ".join(DeliveryOptions.__annotations__)
            raise TypeError(f"there is no option {min(unknown)!r}; the options are {known}")
        url = _checked(url)
        token = os.environ.get("TURNLEDGER_TOKEN") if url.startswith("http") else None
        return cls(
            url,
            options.get("token") or token,
            _file(options.get("credentials"), "TURNLEDGER_NATS_CREDENTIALS"),
            _file(options.get("tls_ca"), "TURNLEDGER_TLS_CA"),
            _file(options.get("tls_cert"), "TURNLEDGER_TLS_CERT"),
            _file(options.get("tls_key"), "TURNLEDGER_TLS_KEY"),
            spool_folder(options.get("spool")),
            options.get("spool_bytes", SPOOL_BYTES),
        )

    @property
    def scheme(self) -> str:
        return self.url.partition("://")[0].partition("+")[0]

    @property
    def servers(self) -> list[str]:
        """A NATS URL may name several servers of one cluster, with commas between."""
        return self.url.split(",") if self.scheme in NATS_SCHEMES else [self.url]

    @property
    def name(self) -> str:
        """The URL without its secrets. It is shown in messages."""
        if self.scheme == "sqlite":
            return self.url
        parts = map(urlsplit, self.servers)
        return ",".join(f"{at.scheme}://{at.netloc.rpartition('@')[2]}{at.path.rstrip('/')}" for at in parts)

    @property
    def address(self) -> str:
        return self.name.replace("://localhost:", "://127.0.0.1:")

    @property
    def login(self) -> str:
        """What else decides which ledger the address leads to. A new password changes nothing."""
        if self.scheme == "sqlite":
            return ""
        at = urlsplit(self.servers[0])
        if self.scheme in ("http", "https"):
            parts: list[object] = [self.token]
        elif self.scheme in NATS_SCHEMES:  # A token may stand in the URL, in the user's place.
            parts = [unquote(at.username or "") or self.token, self.credentials]
        else:
            options = sorted(pair for pair in parse_qsl(at.query) if pair[0] in POSTGRESQL_PLACE)
            return repr([at.username, options, [os.environ.get(name) for name in POSTGRESQL_PLACE.values()]])
        return "\0".join(str(part) for part in (*parts, self.tls_cert) if part)

    def tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context(cafile=self.tls_ca)
        if self.tls_cert:
            context.load_cert_chain(self.tls_cert, self.tls_key)
        return context


def spool_folder(given: str | Path | None = None) -> Path:
    folder = given or os.environ.get("TURNLEDGER_SPOOL")
    return absolute(folder or user_data_path("turnledger", appauthor=False) / "spool")


def absolute(path: str | Path) -> Path:
    try:
        return Path(path).expanduser().absolute()
    except (RuntimeError, ValueError):
        raise BadInput(f"{str(path)[:100]!r} starts with a home folder that does not exist") from None


def _checked(url: str) -> str:
    scheme, separator, rest = url.strip().partition("://")
    scheme = scheme.lower()
    kind = scheme.partition("+")[0]
    if kind == "sqlite" and rest.startswith("/") and rest not in ("/", "/:memory:"):
        # Absolute, because the agent may change its working folder before the first delivery.
        return f"sqlite:///{absolute(rest[1:])}"
    if kind in ("postgresql", "postgres") and separator:
        with suppress(ValueError):
            urlsplit(f"{scheme}://{rest}")
            return f"{scheme}://{rest}"
    hosts = rest.split(",") if scheme in NATS_SCHEMES else [rest]
    servers = [
        host.strip() if "://" in host and host != rest else f"{scheme}://{host.strip()}" for host in hosts
    ]
    if scheme in (*NATS_SCHEMES, "http", "https") and all(map(_has_address, servers)):
        return ",".join(servers)
    raise BadInput(
        "the URL cannot be read; write it like nats://127.0.0.1:4222, http://127.0.0.1:8000, "
        "sqlite:///ledger.db or postgresql://user@host/name"
    )


def _has_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _file(given: str | Path | None, variable: str) -> Path | None:
    if not (name := given or os.environ.get(variable)):
        return None
    file = absolute(name)
    if not file.is_file():
        raise BadInput(f"{file} is not a file; check {'that option' if given else variable}")
    return file
