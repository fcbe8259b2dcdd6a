"""Find the compactor that a user names."""

import pkgutil
import re
import runpy
from pathlib import Path
from typing import Any

from ledger.errors import BadInput
from ledger.files import open_fields, read_prompt
from replayer.compactors.compactor import Compactor
from replayer.compactors.function import Function, Project
from replayer.compactors.recipe import Recipe

RECORDED = "recorded"
"""Stands for the compactions that really happened."""

FORMS = "recorded, keep-last:N, mask-results[:N], a prompt file, a .yaml recipe or FILE.py:name"

_BUILT_IN = re.compile(r"(keep[-_]last|mask(?:[-_]results)?)(?:[-:=] ?([0-9]{1,9}))?", re.IGNORECASE)
_FUNCTION = re.compile(r"(.+\.py)(?::(\w+))?|([A-Za-z_][\w.]*):([A-Za-z_]\w*)")


def built_in(text: str) -> Recipe | None:
    """`keep-last:N` or `mask-results:N`. These need no file and run no code, so a request may name them."""
    if not (found := _BUILT_IN.fullmatch(text.strip())):
        return None
    count = int(found[2] or 0)
    if found[1].lower().startswith("mask"):
        return Recipe(name=f"mask-results:{count}", mask_results=count)
    if found[2] is None:
        raise BadInput("say how many messages to keep, like keep-last:10")
    return Recipe(name=f"keep-last:{count}", keep_last=count)


def load_compactor(text: str, folder: Path = Path(), *, code: bool = True) -> Compactor | None:
    """The compactor in any of `FORMS`, or None for `recorded`. Paths start at `folder`."""
    if text.strip().lower() == RECORDED:
        return None
    if recipe := built_in(text):
        return recipe
    if not text.startswith("summary:") and (found := _FUNCTION.fullmatch(text.removeprefix("python:"))):
        if not code:
            raise BadInput(f"{text[:200]!r} is Python code; give it on the command line, with --compactor")
        return _load_code(found[1] or found[3], found[2] or found[4] or "compact")
    path = folder / text.removeprefix("summary:")
    if not path.exists():
        raise BadInput(f"there is no file {str(path)[:200]}; a compactor is {FORMS}")
    if path.suffix.lower() in (".yaml", ".yml", ".json"):
        return load_recipe(path)
    return Recipe(name=path.name, prompt=read_prompt(path))


def as_compactor(given: Any, name: str | None = None, project: Project | None = None) -> Compactor:
    """A compactor, a LangChain middleware object, or a function from messages to messages or to a summary."""
    name = name or getattr(given, "__name__", type(given).__name__)
    if hasattr(given, "before_model") and not isinstance(given, type):
        from replayer.compactors.middleware import Middleware

        return Middleware(name, given, project or Project())
    if hasattr(given, "compact") and hasattr(given, "variants"):
        compactor: Compactor = given
        return compactor
    if not callable(given):
        raise BadInput(f"{name} is neither a function nor a LangChain middleware object")
    return Function(name, given, project=project or Project())


def _load_code(place: str, name: str) -> Compactor:
    """From a `.py` file or a module. It may import from its own folder and the working one."""
    is_file = place.endswith(".py")
    project = Project([str(Path(place).resolve().parent)] * is_file + [str(Path.cwd())])
    try:
        with project.entered():
            found = runpy.run_path(place) if is_file else vars(pkgutil.resolve_name(place))
    except (Exception, SystemExit) as error:
        raise BadInput(f"cannot load the compactor in {place}: {error!r}") from None
    if name not in found:
        raise BadInput(f"{place} has no function `{name}`; name yours like {place}:my_compactor")
    return as_compactor(found[name], f"{Path(place).name}:{name}", project)


def load_recipe(path: Path) -> Recipe:
    with open_fields(path, "prompt", "keep_last") as fields:
        return Recipe.model_validate({"name": path.name} | fields)
