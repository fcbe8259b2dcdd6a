import os
import subprocess
import sys
from pathlib import Path

from api.demo.recorded import SHIPPED, Recording
from tests.support.model import calling
from tests.support.services import need


def demo(*arguments, folder):
    command = [sys.executable, "-m", "turnledger", "demo", *arguments]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def test_the_recorded_samples_cover_the_whole_demo(tmp_path):
    need("nats-server")
    shown = demo(folder=tmp_path)
    assert "through NATS" in shown
    assert Recording.read(SHIPPED).description in shown
    assert "FAIL" in shown
    assert "Stopped early" not in shown, "record the samples again; see docs/development.md"
    assert not Path(os.environ["TURNLEDGER_DB"].removeprefix("sqlite:///")).exists()


def test_a_named_model_gives_its_own_verdict(model, tmp_path):
    model.script = lambda _: calling("install_package", name="memcached")
    shown = demo("--model", model.name, folder=tmp_path)
    assert "PASS" in shown
    assert "were recorded" not in shown
