"""Each peer has a virtual environment of its own in the user's cache folder, made on first use."""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from benchmarks.report import Figures

REQUIREMENTS = {
    "eventsourcing": ["eventsourcing[postgres]==9.5.*", "psycopg[binary]"],
    "langgraph": ["langgraph==1.3.*", "langgraph-checkpoint-sqlite"],
    "mlflow": ["mlflow==3.18.*"],
}
ENVIRONMENT = {
    "DO_NOT_TRACK": "true",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "PYTHONDONTWRITEBYTECODE": "",
}


def install(*peers: str) -> None:
    for peer in peers:
        python_of(peer)


def python_of(peer: str) -> str:
    folder = user_cache_path("turnledger", appauthor=False) / "peers" / peer
    python, installed, wanted = str(folder / "bin" / "python"), folder / "installed", REQUIREMENTS[peer]
    if not (installed.exists() and installed.read_text().split() == wanted):
        print(f"Installing {peer} in {folder}...", file=sys.stderr)
        venv.create(folder, clear=True, symlinks=True)
        # pip compiles the bytecode, so that no peer pays for that when it starts.
        pip = [sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check"]
        subprocess.run([*pip, "install", "--quiet", *wanted], check=True)
        installed.write_text("\n".join(wanted))
    return python


def run_script(peer: str, **arguments: Any) -> Figures:
    """Call `main` of the peer's script in its environment. Arguments and figures travel as JSON."""
    command = [python_of(peer), "-I", str(Path(__file__).with_name(f"on_{peer}.py"))]
    done = subprocess.run(
        command, input=json.dumps(arguments).encode(), stdout=subprocess.PIPE, env=os.environ | ENVIRONMENT
    )
    done.check_returncode()
    return json.loads(done.stdout)
