"""Recent versions copy no history. A fork or a revert starts a file that names where its own begins."""

import re
from contextlib import suppress
from pathlib import Path

from ledger.errors import BadInput
from ledger.importers.codex.rollout import RolloutFile
from ledger.importers.reader import WRONG_SHAPE, Events, count, fields, fingerprint
from ledger.importers.source import Cursor, Record, open_source

MAX_FILES = 100
FOLDERS = {"sessions": "*/*/*/", "archived_sessions": ""}


def begin(rollout: RolloutFile, header: Record, later: tuple[Path, ...] = ()) -> Events:
    """A file's header, with the history that it continues. `later` are the files that led here.

    The session's own earlier files are read whole and then rewound, so that they give the same events as they
    do alone. Another session's are read only as far as this one shares them.
    """
    meta = header.value["payload"]
    base, later = fields(meta.get("history_base")), (*later, header.source.path)
    file, end = _find(later, base.get("thread_id")), count(base.get("end_ordinal_exclusive"))
    if not base or file is None or end is None:
        yield from rollout.read(header)
        yield from rollout.lacks_history(header) if base else ()
        return
    with open_source(file) as source:
        lines = source.records(Cursor(), lambda value: "payload" in value)
        records = (record for _, record in lines if isinstance(record, Record))
        if (first := next(records, None)) is None or first.value.get("type") != "session_meta":
            raise BadInput(f"it continues {file.name}, which has no header")
        is_own = first.value["payload"].get("id") == rollout.session
        if not is_own and rollout.last is None:
            yield from rollout.read(header)
        yield from begin(rollout, first, later)
        mark = rollout.mark()
        for record in records:
            is_shared = (count(record.value.get("ordinal")) or 0) < end
            if not (is_shared or is_own):
                break
            with suppress(*WRONG_SHAPE):  # The import of that file reports it.
                yield from rollout.read(record)
            mark = rollout.mark() if is_shared else mark
    yield rollout.go_back(header, f"{fingerprint(header.value):016x}:rewind", mark)
    yield from rollout.read(header)  # No event, but a file that is appended to itself is known by it.


def _find(later: tuple[Path, ...], id: object) -> Path | None:
    """The rollout whose name ends with this id, beside the last of the files or in the same Codex home."""
    if not (isinstance(id, str) and re.fullmatch(r"[0-9a-f-]{36}", id)) or len(later) > MAX_FILES:
        return None
    path = later[-1].absolute()
    homes = [folder.parent for folder in path.parents if folder.name in FOLDERS][:1]
    places = [(path.parent, ""), *((home / name, depth) for home in homes for name, depth in FOLDERS.items())]
    found = (file for folder, depth in places for file in folder.glob(f"{depth}rollout-*{id}.jsonl*"))
    return next((file for file in found if file.is_file() and not any(map(file.samefile, later))), None)
