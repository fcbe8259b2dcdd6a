"""Read a prompt that the user keeps in a file."""

from pathlib import Path

from ledger.errors import BadInput, TooLarge
from ledger.files import MAX_BYTES


def read_prompt(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text; save it as UTF-8") from None
    if len(text) > MAX_BYTES:
        raise TooLarge(f"{path}: larger than {MAX_BYTES >> 20} MiB")
    if not text.strip():
        raise BadInput(f"{path} is empty")
    return text.strip()
