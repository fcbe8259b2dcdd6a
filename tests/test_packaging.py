"""An installation beside a user's own `api` folder breaks neither, as a wheel or editable."""

import json
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile

import pytest

from tests.support.services import ROOT
from tests.support.sessions import record_cache_session

SOURCES = ("pyproject.toml", "hatch_build.py", "README.md", "LICENSE")
PACKAGES = ("api", "turnledger", "probes", "replayer", "ledger")
COMPACTOR = """
from api.notes import FIRST

def compact(messages):
    from api.main import LAST
    open("called", "w").write(FIRST + LAST)
    return "A summary."
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module", params=["wheel", "editable"])
def python(request, tmp_path_factory):
    """An interpreter that has this environment's libraries, and turnledger from a build of its own."""
    source, home = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("venv")
    for name in (*SOURCES, *PACKAGES):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    builds = f"from hatchling import build; build.build_{request.param}('dist'); build.build_sdist('dist')"
    run(sys.executable, "-c", builds, cwd=source)
    with tarfile.open(next(source.glob("dist/*.tar.gz"))) as sdist:
        assert {name.split("/")[1] for name in sdist.getnames()} >= {*SOURCES, *PACKAGES}
    venv.create(home, symlinks=True)
    (site,) = home.glob("lib/*/site-packages")
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)
    (site / "zz_libraries.pth").write_text(sysconfig.get_path("purelib"))
    return home / "bin/python"


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "project/api").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "project"))
    for name, text in {
        "api/notes.py": "FIRST = 'my'",
        "api/main.py": "LAST = ' own'",
        "mine.py": COMPACTOR,
    }.items():
        (tmp_path / "project" / name).write_text(text)
    return tmp_path / "project"


def test_the_users_api_imports_and_the_command_runs(python, project):
    for _ in ("without __init__.py", "with it"):
        assert run(python, "-c", "import turnledger, api.main; print(api.main.LAST)") == " own\n"
        assert run(python, "-m", "turnledger", "--version")[0].isdigit()
        (project / "api/__init__.py").touch()


def test_a_compactor_imports_its_projects_api(python, project, store, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    record_cache_session(store)
    gate = ["gate", "s", "--compactor", "mine.py", "--model", "openai/none", "--dry-run", "--json"]
    assert json.loads(run(python, "-P", "-m", "turnledger", *gate))["dry_run"]
    assert (project / "called").read_text() == "my own"


def test_the_hook_saves_a_transcript(python, project, store):
    (project / "api/__init__.py").touch()
    transcript = project / "t.jsonl"
    line = {"type": "user", "uuid": "u", "parentUuid": None, "sessionId": "t"}
    transcript.write_text(json.dumps(line | {"message": {"role": "user", "content": "Hello."}}) + "\n")
    payload = {"hook_event_name": "PreCompact", "session_id": "t", "transcript_path": str(transcript)}
    run(python, "-m", "turnledger", "hook", input=json.dumps(payload | {"cwd": str(project)}))
    assert store.context("t").messages == [{"role": "user", "content": "Hello."}]


def test_the_recorder_loads_no_sql_web_or_model_library():
    loaded = run(
        sys.executable, "-c", "import sys; from turnledger import Recorder; print(*sys.modules)"
    ).split()
    assert "ledger.recorder" in loaded
    assert not {"sqlalchemy", "sqlite3", "fastapi", "starlette", "httpx", "litellm", "api"} & set(loaded)
