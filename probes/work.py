"""What an analysis runs with: the ledger, a way to show progress, and the model within its caps."""

from dataclasses import dataclass, field
from functools import cached_property

from pydantic import Field

from ledger.clock import now
from ledger.errors import BadInput
from ledger.progress import Progress, silent
from ledger.settings import EnvSettings
from ledger.store import Store
from ledger.wiring import Wiring
from probes.options import Options
from replayer.budget import Budget
from replayer.model import Model
from replayer.programs import names_program
from replayer.sampler import Sampler
from replayer.samples import spent


class ModelSettings(EnvSettings):
    model_timeout: float = Field(300, gt=0)
    """Seconds to wait for one reply."""


@dataclass
class Work:
    wiring: Wiring
    options: Options = field(default_factory=Options)
    progress: Progress = silent
    account: str | None = None
    """A job's own account, so that its caps also cover what it spent before a restart."""
    started: str = field(default_factory=now)

    @property
    def store(self) -> Store:
        return self.wiring.store

    @property
    def model_name(self) -> str:
        name = self.options.model or self.wiring.settings.model
        if not name:
            raise BadInput(
                "this needs a model: give --model, such as openai/gpt-6-sol, or set TURNLEDGER_MODEL"
            )
        return name

    @property
    def has_sampler(self) -> bool:
        return "sampler" in self.__dict__

    @cached_property
    def sampler(self) -> Sampler:
        """Made on first use, so work that turns out to need no model needs no name."""
        options, database = self.options, self.store.database
        model = self._model()
        max_calls = model.default_calls if options.max_calls is None else options.max_calls
        calls, cost = spent(database, self.account) if self.account else (0, 0.0)
        return Sampler(
            model,
            database,
            Budget(max_calls, options.max_cost, calls, cost),
            since=self.started if options.fresh else "",
            concurrency=options.concurrency,
            progress=self.progress,
            account=self.account or "commands",
        )

    def _model(self) -> Model:
        name, options, timeout = self.model_name, self.options, ModelSettings.load().model_timeout
        params = options.model_dump(include={"max_tokens", "temperature"}, exclude_none=True)
        if not names_program(name):
            return Model(name, options.api_base or self.wiring.settings.api_base, params, timeout)
        # `Options` takes a program's name only from a command or from Python.
        if not options.model:
            raise BadInput(f"{name} runs only where a command names it: give --model, not TURNLEDGER_MODEL")
        if options.alters_histories:
            raise BadInput(
                f"{name} resumes only the histories that a session had, "
                "and `explain` and --compactor try others; name an API model"
            )
        from replayer.programs.model import ProgramModel

        return ProgramModel(name, options.api_base, params, timeout)
