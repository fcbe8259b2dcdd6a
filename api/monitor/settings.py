"""The monitor's settings. Only the operator sets them: no request or event can."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, HttpUrl, SecretStr
from pydantic_settings import NoDecode

from api.monitor.alerts import Kind
from ledger.settings import EnvSettings

Run = Literal["probes", "replay"]


def _words(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    return [word for part in given.lower().split(",") if (word := part.strip())]


def _headers(given: SecretStr | None) -> dict[str, str]:
    pairs = (
        (each.partition("=") for each in given.get_secret_value().split(",") if each.strip()) if given else ()
    )
    return {name.strip(): unquote(value).strip() for name, _, value in pairs}


def _well_formed(given: SecretStr | None) -> SecretStr | None:
    if not all(re.fullmatch(r"[\w-]+=[ -~]+", "=".join(each), re.ASCII) for each in _headers(given).items()):
        raise ValueError("write NAME=VALUE pairs with commas, such as Authorization=Bearer%20abc")
    return given


Listed = BeforeValidator(_words)


class MonitorSettings(EnvSettings):
    monitor: bool = True
    """Whether this replica takes part."""
    rules: Path | None = None
    """The rules file that every session is held to."""
    monitor_settle: float = Field(5, ge=0, le=600)
    """Seconds without an event, after which a session's last response or compaction counts as complete."""

    monitor_decay: Path | None = None
    """What `turnledger decay --json` printed. Default: the adopted limits."""
    monitor_depth: int | None = Field(None, ge=1)
    """In turns, in place of every rule's certified depth."""
    monitor_tokens: int | None = Field(None, ge=1)
    """In place of every rule's token budget."""
    monitor_max_mb: float = Field(300, gt=0)
    """The most that the audit of a compaction may read, since it holds all of that in memory."""

    monitor_run: Annotated[list[Run], NoDecode, Listed] = Field([])
    """The paid work that follows a compaction."""
    monitor_labels: Annotated[list[Annotated[str, Field(max_length=200)]], NoDecode, Listed] = Field([])
    """Pay only for sessions with one of these labels."""
    monitor_only_losses: bool = False
    """Pay only where the audit raised an alert."""
    monitor_model: str | None = Field(None, max_length=200)
    monitor_daily_calls: int = Field(1000, ge=0, le=10**9)
    monitor_daily_cost: float = Field(5, ge=0, allow_inf_nan=False)

    webhook: HttpUrl | None = None
    webhook_secret: SecretStr | None = None
    webhook_kinds: Annotated[list[Kind], NoDecode, Listed] = Field(
        [kind for kind in get_args(Kind) if kind != "possible_loss"]
    )

    otlp_endpoint: HttpUrl | None = None
    """Where evaluations go: an OTLP/HTTP receiver's base URL, or its `/v1/logs`."""
    otlp_headers: Annotated[SecretStr | None, AfterValidator(_well_formed)] = None
    """`NAME=VALUE` pairs with commas, as in `OTEL_EXPORTER_OTLP_HEADERS`."""

    @property
    def otlp_logs_url(self) -> str:
        url = urlsplit(str(self.otlp_endpoint))
        return url._replace(path=url.path.rstrip("/").removesuffix("/v1/logs") + "/v1/logs").geturl()

    @property
    def otlp_header_values(self) -> dict[str, str]:
        return _headers(self.otlp_headers)

    @property
    def sent(self) -> list[Kind]:
        """The kinds of alert that go to the webhook."""
        return self.webhook_kinds if self.webhook else []
