"""Read what the user keeps in a file: a prompt, or the fields of a recipe, suite or scenario."""

from pathlib import Path

from ledger.codec import Json
from ledger.errors import BadInput, TooLarge
from ledger.files import MAX_BYTES, read_yaml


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


def read_fields(path: str | Path, usual: str) -> Json:
    """`Keep-Last` is `keep_last`, and an empty field is an absent one. An error names the `usual` fields."""
    document = read_yaml(path)
    if not isinstance(document, dict):
        raise BadInput(f"{path}: expected fields such as {usual}")
    fields = {str(name).lower().replace("-", "_"): value for name, value in document.items()}
    if len(fields) < len(document):
        raise BadInput(f"{path}: a field is given twice, in different spellings")
    return {name: value for name, value in fields.items() if value is not None}
