"""A suite file: a gate's sessions, points and options, to commit beside the agent."""

from pathlib import Path
from typing import Any

from ledger.errors import BadInput
from ledger.files import open_fields
from ledger.importers import import_paths
from ledger.progress import Progress
from ledger.store import Store
from probes.options import Options, flag_of
from replayer.compactors import load_compactor
from replayer.compactors.loading import RECORDED


def load_suite(path: Path, options: type[Options], store: Store, progress: Progress) -> dict[str, Any]:
    """The fields of a gate's options. It imports the transcripts, since CI starts with no ledger."""
    # The model, its endpoint and its caps are for whoever runs the suite to choose.
    own = {name for name, field in options.model_fields.items() if not field.exclude}
    known = {"transcripts", *own} - {*Options.model_fields}
    with open_fields(path, "transcripts", "sessions", known=sorted(known)) as fields:
        transcripts = _files(path.parent, fields.pop("transcripts", []))
        fields |= _from_files(fields, options, path.parent)
        options.validated(fields | {"all": True})
        if transcripts:
            imported = _import(store, transcripts, progress)
            fields |= {} if fields.get("sessions") or fields.get("points") else {"sessions": imported}
    return fields


def _from_files(fields: dict[str, Any], options: type[Options], folder: Path) -> dict[str, Any]:
    """Read the fields that name a file."""
    paths = {
        name: folder / _path(value)
        for name, value in fields.items()
        if isinstance(value, str) and flag_of(options.model_fields[name]).metavar == "FILE"
    }
    compactors = [
        load_compactor(_path(each), folder, code=False) if isinstance(each, str) else each
        for each in _listed(fields.get("compactors", []))
    ]
    found = options.read_flags(paths) | {"compactors": compactors}
    if isinstance(current := fields.get("against"), str):
        found["against"] = load_compactor(_path(current), folder, code=False) or RECORDED
    return found


def _files(folder: Path, patterns: Any) -> list[Path]:
    files = []
    for pattern in map(str, _listed(patterns)):
        wanted = (folder / _path(pattern)).absolute()
        found = (
            [wanted]
            if wanted.exists()
            else sorted(Path(wanted.anchor).glob(str(wanted.relative_to(wanted.anchor))))
        )
        if not found:
            raise BadInput(f"transcripts: nothing is at {pattern[:200]!r}; paths start at the suite's folder")
        files += found
    return files


def _import(store: Store, files: list[Path], progress: Progress) -> list[str]:
    receipt = import_paths(store, files, progress=progress)
    if receipt.rejected:
        raise BadInput(
            f"{len(receipt.rejected)} lines of its transcripts were refused ({receipt.rejected[0].reason}); "
            "`turnledger import` lists them"
        )
    if unread := [file for file in receipt.skipped if file.lower().endswith(".jsonl")]:
        raise BadInput(f"transcripts: {unread[0]} is in no known format, so the gate would leave it out")
    return receipt.sessions


def _path(text: str) -> str:
    """A suite that was written on Windows runs elsewhere in CI."""
    if "\0" in text:
        raise BadInput("a path holds a NUL character")
    return text.strip().replace("\\", "/")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
