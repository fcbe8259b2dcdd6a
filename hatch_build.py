"""Keep `api` off the import path, where it would hide a user's own. `turnledger/__main__.py` finds it."""

import shutil
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PrivateApi(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "standard":
            build_data["force_include"]["api"] = "turnledger/_api"
            return
        # An editable installation gets a folder of links on its path, in place of the whole checkout.
        (links,) = (Path(self.root, folder) for folder in self.build_config.dev_mode_dirs)
        shutil.rmtree(links, ignore_errors=True)
        links.mkdir()
        for package in self.build_config.packages:
            (links / package).symlink_to(Path("..", package), target_is_directory=True)
