"""The options of work that calls a model, and the sampler that they lead to."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict, Field

from ledger.clock import now
from ledger.errors import BadInput
from ledger.progress import Progress, silent
from ledger.settings import EnvSettings

if TYPE_CHECKING:
    from ledger.wiring import Wiring
    from replayer.sampler import Sampler


class ModelSettings(EnvSettings):
    model_timeout: float = Field(300, gt=0)
    """Seconds to wait for one reply."""


class ModelOptions(BaseModel):
    """The base of each request that may call a model. It has no endpoint: only the operator chooses that."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    model: str | None = Field(None, max_length=200)
    max_calls: int | None = Field(None, ge=0, le=10**9)
    max_cost: float | None = Field(None, ge=0)
    max_tokens: int | None = Field(None, ge=1, le=10**7)
    temperature: float | None = Field(None, ge=0, le=2)
    concurrency: int = Field(4, ge=1, le=64)
    fresh: bool = False
    dry_run: bool = False


@dataclass
class Work:
    """What a command or a job runs with."""

    wiring: "Wiring"
    options: ModelOptions = field(default_factory=ModelOptions)
    progress: Progress = silent
    api_base: str | None = None
    account: str | None = None
    """A job's own account, so that its caps also cover what it spent before a restart."""
    started: str = field(default_factory=now)

    @property
    def model_name(self) -> str:
        name = self.options.model or self.wiring.settings.model
        if not name:
            raise BadInput("this needs a model: give --model, such as openai/gpt-4o, or set TURNLEDGER_MODEL")
        return name

    @cached_property
    def sampler(self) -> "Sampler":
        """Made on first use, so work that turns out to need no model needs no name."""
        from replayer.budget import Budget
        from replayer.model import Model
        from replayer.sampler import Sampler
        from replayer.samples import spent

        options, database = self.options, self.wiring.store.database
        model = Model(
            self.model_name,
            self.api_base or self.wiring.settings.api_base,
            options.model_dump(include={"max_tokens", "temperature"}, exclude_none=True),
            ModelSettings.load().model_timeout,
        )
        calls, cost = spent(database, self.account) if self.account else (0, 0.0)
        return Sampler(
            model,
            database,
            Budget(options.max_calls, options.max_cost, calls, cost),
            since=self.started if options.fresh else "",
            concurrency=options.concurrency,
            progress=self.progress,
            account=self.account or "commands",
        )
