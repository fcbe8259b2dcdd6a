"""A capture of Codex in which the hook is installed and trusted as a user would do it.

`capture` has no option for that, so this runs its scenario, inside its isolation, with one more step.
Run it in the folder of `capture`: python hooked_codex.py RUNTIME OUTDIR INSTALL_COMMAND
"""

import json
import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

sys.path.insert(0, str(Path.cwd()))

from agent_runtimes import catalog, inside, install, isolation
from agent_runtimes.drivers.codex import Codex
from agent_runtimes.job import Job


class HookedCodex(Codex):
    def configure(self):
        super().configure()
        with (isolation.CONFIG / "config.toml").open("a") as settings:
            settings.write(f'\n[projects."{isolation.PROJECT}"]\ntrust_level = "trusted"\n')
        variables = os.environ | {"CODEX_HOME": str(isolation.CONFIG)}
        subprocess.run(["sh", "-ec", self.job.hook_command], cwd=isolation.PROJECT, env=variables, check=True)

    def _call(self, method, parameters):
        if method == "thread/start":  # What /hooks does.
            [listed] = super()._call("hooks/list", {"cwds": [str(isolation.PROJECT)]})["data"]
            (self.outdir / "hooks.json").write_text(json.dumps(listed))
            trust = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed["hooks"]}
            edit = {"keyPath": "hooks.state", "value": trust, "mergeStrategy": "upsert"}
            super()._call("config/batchWrite", {"edits": [edit], "reloadUserConfig": True})
        return super()._call(method, parameters)


def start(runtime, outdir, command):
    cache = install.cache_folder()
    isolation.check_available([Path(outdir), cache])
    node, script = install.install(catalog.RUNTIMES[runtime], cache)
    job = Job(runtime, outdir, 0, command, str(node), str(script), isolation.namespace_ids())
    isolated = isolation._isolated([sys.executable, "-B", "-s", __file__])
    subprocess.run(isolated, input=json.dumps(asdict(job)), text=True, timeout=600, check=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        start(*sys.argv[1:])
    else:
        inside.DRIVERS["codex"] = HookedCodex
        inside.main()
