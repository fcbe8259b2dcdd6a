"""The formats, told apart by content. A new runtime is one module and one line here."""

from itertools import islice

from ledger.errors import BadInput
from ledger.importers.chat_log import ChatLog
from ledger.importers.claude_code import ClaudeCode
from ledger.importers.codex import Codex
from ledger.importers.native import Native
from ledger.importers.opencode.sessions import OpenCode
from ledger.importers.other_agents import other_agent
from ledger.importers.otlp import Otlp
from ledger.importers.pi import Pi
from ledger.importers.reader import Reader
from ledger.importers.source import Cursor, Source, UnknownFormat

READERS: tuple[type[Reader], ...] = (
    Native,
    ClaudeCode,
    Codex,
    Pi,
    OpenCode,
    ChatLog,
    Otlp,
)
LINES_TO_TELL = 1000


def reader_for(source: Source) -> Reader | None:
    """A reader for the first record that shows its format. None while the file has no whole line."""
    position, fault = Cursor(), None
    for line, record in islice(source.records(position, _recognised), LINES_TO_TELL):
        if isinstance(record, BadInput):
            fault = fault or f"line {line}: {record}"
        elif agent := other_agent(record.value):
            raise BadInput(
                f"it is a file of {agent}, which turnledger cannot read; "
                "convert it to a chat log, or record the agent"
            )
        elif reader := next((reader for reader in READERS if reader.recognises(record.value)), None):
            return reader()
        else:
            fault = fault or f"line {line} is JSON, but no record of theirs"
    if fault is None or (position.offset == 0 and source.starts_with(b'{"')):
        return None
    names = ", ".join(reader.format for reader in READERS)
    raise UnknownFormat(f"it is in none of the known formats ({names}); {fault}")


def _recognised(value: dict[str, object]) -> bool:
    return any(reader.recognises(value) for reader in READERS)
