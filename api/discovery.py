"""Commands, routes and pages are found by their folder, so adding one is adding a file."""

import importlib
import pkgutil
from types import ModuleType


def modules_in(package: ModuleType, only: str | None = None) -> list[ModuleType]:
    """A module that is named for a keyword, such as `import_`, answers to the keyword."""
    names = [module.name for module in pkgutil.iter_modules(package.__path__)]
    chosen = [name for name in names if only in (None, name.removesuffix("_"))]
    return [importlib.import_module(f"{package.__name__}.{name}") for name in chosen]
