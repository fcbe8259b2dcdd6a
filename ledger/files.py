"""The files that a user keeps, such as rules, suites, recipes and prompts: one way to load them all."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import IO, Any, AnyStr

from pydantic import BeforeValidator

from ledger.codec import Json
from ledger.errors import BadInput, TooLarge, bad_input

MAX_BYTES = 2 * 1024 * 1024


@contextmanager
def open_fields(path: str | Path, *usual: str, known: Collection[str] = ()) -> Iterator[Json]:
    """The fields of a YAML or JSON file. Any error from checking them in the block names the file.

    `usual` are a few fields to suggest. Where there is only one, the file may be just that field's list.
    """
    document = read_yaml(path)
    with bad_input(path):
        if len(usual) == 1 and isinstance(document, list):
            document = {usual[0]: document}
        if not isinstance(document, dict):
            names = " and ".join(f"`{name}:`" for name in usual)
            raise BadInput(
                f"expected fields such as {names}" if usual[1:] else f"expected {names} and a list"
            )
        yield fields_of({name: value for name, value in document.items() if value is not None}, known)


def fields_of(entry: dict[Any, Any], known: Collection[str] = ()) -> Json:
    """The rule for keys: `Keep-Last` is `keep_last`, and an empty field is an absent one.

    With `known`, any other field is refused, since a misspelt one could switch a check off in silence.
    """
    fields = {str(name).lower().replace("-", "_"): value for name, value in entry.items()}
    if len(fields) < len(entry):
        raise BadInput("a field is given twice, in different spellings")
    for name in fields:
        if known and name not in known:
            close = get_close_matches(name[:60], known, 1)
            hint = f"did you mean `{close[0]}`?" if close else f"the fields are {', '.join(known)}"
            raise BadInput(f"unknown field {name[:60]!r}; {hint}")
    return {name: value for name, value in fields.items() if value is not None}


AnySpelling = BeforeValidator(lambda entry: fields_of(entry) if isinstance(entry, dict) else entry)
"""Applies the rule for keys to a model inside a file: `list[Annotated[Probe, AnySpelling]]`."""


def read_yaml(path: str | Path) -> Any:
    from ledger.yaml_reader import parse_yaml  # Here, since most programs that check rules read no file.

    with _reading(path), Path(path).open("rb") as file:
        return parse_yaml(_limited(file, path), path)


def read_prompt(path: str | Path) -> str:
    with _reading(path), Path(path).open(encoding="utf-8-sig") as file:
        if not (text := _limited(file, path).strip()):
            raise BadInput(f"{path} is empty")
        return text


def read_text(path: str | Path) -> str:
    """A document that a command printed, which may be of any size."""
    with _reading(path):
        return Path(path).read_text("utf-8-sig")


def rewrite(file: Path, content: bytes) -> None:
    """A reader or a crash finds the old file or the new one. A link stays a link, and the mode stays.

    A new file is private.
    """
    file = file.resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.")
    try:
        with os.fdopen(descriptor, "wb") as draft:
            draft.write(content)
            draft.flush()
            os.fsync(descriptor)
        if file.exists():
            shutil.copymode(file, name)
        Path(name).replace(file)
    finally:
        Path(name).unlink(missing_ok=True)


@contextmanager
def _reading(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"cannot read {str(path)[:1000]}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text; save it as UTF-8") from None


def _limited(file: IO[AnyStr], path: str | Path) -> AnyStr:
    if len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise TooLarge(f"{path}: larger than {MAX_BYTES >> 20} MiB")
    return content
