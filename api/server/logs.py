"""The server's log: one line a record on standard error, as text on a terminal and otherwise as JSON."""

import logging
import sys
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import field_validator

from ledger.codec import dumps
from ledger.settings import EnvSettings

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


class LogSettings(EnvSettings):
    log_format: Literal["json", "text"] | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("*", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return dumps(_fields(record) | line).decode()


class TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        fields = "".join(f" {name}={value}" for name, value in _fields(record).items())
        line = f"{self.formatTime(record, '%H:%M:%S')} {record.levelname.lower():7} {record.message}{fields}"
        return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)


def configure_logs() -> None:
    settings = LogSettings.load()
    as_text = settings.log_format == "text" if settings.log_format else sys.stderr.isatty()
    handler = logging.StreamHandler()
    handler.setFormatter(TextFormatter() if as_text else JsonFormatter())
    # Libraries stay at warnings: below that, some of them log the text of requests.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in ("turnledger", "ledger", "replayer", "probes", "api"):
        logging.getLogger(name).setLevel(settings.log_level.upper())


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    """What the caller passed as `extra`."""
    extra = {name: value for name, value in vars(record).items() if name not in _STANDARD}
    return {
        name: value if isinstance(value, int | float | None) else str(value) for name, value in extra.items()
    }
