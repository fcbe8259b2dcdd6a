"""The entry point of the `turnledger` command.

Many projects have an `api` folder of their own. So ours is installed inside this package, where it hides none
of them, and is loaded by its location, so that none of them hides it.
"""

import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path


def main() -> None:
    here = Path(__file__).resolve().parent
    folder = here / "_api" if (here / "_api").is_dir() else here.parent / "api"  # Installed, or a checkout.
    spec = spec_from_file_location("api", folder / "__init__.py")
    assert spec
    assert spec.loader
    sys.modules["api"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["api"])
    import_module("api.main").main()


if __name__ == "__main__":
    main()
