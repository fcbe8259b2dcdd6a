"""Fill the client with the modules that `Recorder` and the framework adapters import, and no others."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LEFT_OUT = ("ledger.store", "ledger.delivery.database")
"""Recording straight to a database takes the full installation."""
DATA = ("turnledger/__init__.py", "turnledger/py.typed", "ledger/py.typed", "ledger/rules/presets/*.yaml")


class ClientModules(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        here = Path(self.root)
        source = here if (here / "ledger").is_dir() else here.parent  # An sdist has its own copy.
        files = {source / "ledger/__init__.py", *source.glob("ledger/frameworks/*.py")}
        unread = list(files)
        while unread:
            found = set(_imported(source, unread.pop())) - files
            files |= found
            unread += found
        files.update(file for pattern in DATA for file in source.glob(pattern))
        build_data["force_include"].update({str(file): file.relative_to(source).as_posix() for file in files})


def _imported(source: Path, file: Path) -> Iterator[Path]:
    """The file's packages, and the modules of ours that it imports anywhere."""
    yield from (source / folder / "__init__.py" for folder in file.relative_to(source).parents[:-1])
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module:
            for name in (node.module, *(f"{node.module}.{alias.name}" for alias in node.names)):
                if name.partition(".")[0] == "ledger" and not name.startswith(LEFT_OUT):
                    path = source.joinpath(*name.split("."))
                    yield from (
                        each for each in (path.with_suffix(".py"), path / "__init__.py") if each.is_file()
                    )
