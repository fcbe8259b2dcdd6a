"""The monitor's policy. Only the operator sets it: no request or event can."""

from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, HttpUrl, SecretStr
from pydantic_settings import NoDecode

from api.monitor.alerts import Kind
from ledger.settings import EnvSettings

Run = Literal["probes", "replay"]


def _words(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    return [word for part in given.lower().split(",") if (word := part.strip())]


Listed = BeforeValidator(_words)


class MonitorSettings(EnvSettings):
    monitor: bool = True
    """Whether this replica takes part."""
    monitor_settle: float = Field(5, ge=0, le=600)
    """Seconds without an event, after which a session's last response or compaction counts as complete."""

    monitor_decay: Path | None = None
    """What `turnledger decay --json` printed. Default: the ledger's latest decay runs."""
    monitor_depth: int | None = Field(None, ge=1)
    """In turns, in place of every rule's certified depth."""
    monitor_tokens: int | None = Field(None, ge=1)
    """In place of every rule's token budget."""
    monitor_max_mb: float = Field(100, gt=0)
    """The largest session that is audited, since an audit holds all of it in memory."""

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

    @property
    def sent(self) -> list[Kind]:
        """The kinds of alert that go to the webhook."""
        return self.webhook_kinds if self.webhook else []
