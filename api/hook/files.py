"""Rewrite a file so that a reader, or a crash, finds either the old one or the new one."""

import os
import shutil
import tempfile
from pathlib import Path


def rewrite(file: Path, content: bytes) -> None:
    """A link stays a link, and a file keeps its mode. A new one is private."""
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
