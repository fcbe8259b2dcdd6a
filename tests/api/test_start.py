"""Importing litellm can take twelve seconds, so nothing may load it before a model is called."""

import subprocess
import sys

from tests.support.services import ROOT

START = """
import sys
import api.main, api.server.run
from api.cli import commands
from api.discovery import modules_in
from api.server.app import create_app
from ledger.wiring import Wiring

list(modules_in(commands)), create_app(Wiring())
print(*sys.modules)
"""


def test_commands_routes_and_workers_load_no_model_or_statistics_library():
    loaded = set(subprocess.check_output([sys.executable, "-c", START], cwd=ROOT, text=True).split())
    assert {"probes.replay.run", "api.routes.analyses", "api.server.jobs"} <= loaded
    assert not loaded & {"litellm", "openai", "scipy", "statsmodels", "matplotlib"}
