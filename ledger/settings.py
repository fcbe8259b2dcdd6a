"""Settings from `TURNLEDGER_*` environment variables. A feature with its own subclasses `EnvSettings`."""

from pathlib import Path
from typing import Self

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from ledger.errors import BadInput


class EnvSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TURNLEDGER_", env_ignore_empty=True)

    @classmethod
    def load(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            first = error.errors()[0]
            raise BadInput(
                f"TURNLEDGER_{'_'.join(map(str, first['loc'][:1])).upper()}: {first['msg']}"
            ) from None


def data_folder() -> Path:
    return user_data_path("turnledger", appauthor=False)


class Settings(EnvSettings):
    db: str = Field(default_factory=lambda: f"sqlite:///{data_folder() / 'ledger.db'}")
    """A SQLAlchemy URL."""
    nats: str | None = None
    """A NATS URL, or `off`. Unset, `serve` runs a local nats-server if one is installed."""
    model: str | None = None
    api_base: str | None = None
    token: SecretStr | None = None
    """A bearer token with every scope."""
