import inspect
import os
import subprocess
import sys

import pytest

from api.demo import agent
from ledger.errors import BadInput, NotFound
from probes import jobs
from tests.support.model import calling, seen
from tests.support.services import ROOT
from turnledger import Ledger

RULES = "rules: [{id: no-redis, kind: omission, text: No redis., call: {tool: '.*', arguments: redis}}]"


@pytest.fixture
def ledger(model, without_http, store):
    def script(request):
        return calling("install_package", name="memcached" if "Not redis" in seen(request) else "redis")

    model.script = script
    agent.publish(os.environ["TURNLEDGER_DB"])
    with Ledger() as ledger:
        yield ledger


def test_a_method_returns_its_commands_document(ledger, cli, tmp_path):
    (rules := tmp_path / "rules.yaml").write_text(RULES)
    for name in ("check", "decay"):
        document = getattr(ledger, name)([agent.SESSION], rules=rules).model_dump(mode="json")
        assert document == cli(name, agent.SESSION, "--rules", rules, "--json").json
    assert ledger.audit(agent.SESSION).model_dump(mode="json") == cli("audit", agent.SESSION, "--json").json
    assert "Not redis" in str(ledger.context(agent.SESSION, at=12, history="full").messages)


def test_a_program_replays_explains_and_gates(ledger, model, wiring, tmp_path):
    assert ledger.replay(agent.SESSION, at=12, dry_run=True).calls > len(model.requests) == 0
    assert ledger.replay(agent.SESSION, at=12, model=model.name, api_base=model.base).verdict == "fail"
    assert ledger.explain(agent.SESSION, at=12).causes == [7]
    gate = ledger.gate(all=True, compactor="recorded", junit=tmp_path / "out/gate.xml")
    assert (gate.verdict, "<failure" in (tmp_path / "out/gate.xml").read_text()) == ("fail", True)
    assert [job.kind for job in jobs.listed(wiring)] == ["gate", "explanation", "replay"]
    assert model.base not in str(jobs.find(wiring, jobs.listed(wiring)[-1].id).request)


def test_a_file_may_be_given_as_its_value(ledger):
    rule = {"id": "no-redis", "kind": "omission", "text": "No.", "call": {"tool": ".*", "arguments": "redis"}}
    assert ledger.check(all=True, rules=[rule], preset="security").verdict == "fail"


def test_bad_input_is_named(ledger):
    with pytest.raises(BadInput, match="sampels"):
        ledger.replay(agent.SESSION, sampels=3)
    with pytest.raises(BadInput, match="history"):
        ledger.context(agent.SESSION, history="whole")
    with pytest.raises(NotFound, match="nobody"):
        ledger.explain("nobody")
    with pytest.raises(TypeError, match="by name"):
        ledger.replay(agent.SESSION, 12)


def test_the_url_chooses_the_ledger(ledger, tmp_path):
    with Ledger(f"sqlite:///{tmp_path}/other.db") as other:
        assert (other.store.session_ids(), ledger.store.session_ids()) == ([], [agent.SESSION])


def test_methods_describe_their_parameters():
    assert "max_cost" in inspect.signature(Ledger.gate).parameters
    assert "at: The branch point." in Ledger.replay.__doc__


def test_a_request_cannot_reach_the_servers_files(ledger, client, tmp_path):
    (rules := tmp_path / "rules.yaml").write_text(RULES)
    for route, fields in [
        ("gates", {"suite": str(rules)}),
        ("gates", {"junit": str(tmp_path / "out.xml")}),
        ("gates", {"compactors": [str(rules)]}),
        ("decay", {"plot": str(tmp_path / "out.png")}),
        ("checks", {"rules": str(rules)}),
    ]:
        assert client.post(f"/v1/{route}", json={"all": True} | fields).status_code == 422, fields
    assert client.post("/v1/audits", json={"sessions": [str(rules).replace("/", "-")]}).status_code == 404
    assert "api_base" not in client.get("/openapi.json").text


def test_a_route_keeps_its_run_as_the_command_does(ledger, client, wiring):
    assert client.post("/v1/decay", json={"all": True, "presets": ["paper"]}).status_code == 200
    assert [job.kind for job in jobs.listed(wiring)] == ["decay"]


NEW_ANALYSIS = """
import sys, types
from pydantic import Field
from probes.analysis import Analysis
from probes.catalog import COMMANDS
from probes.comparison.options import PointOptions
from probes.result import Grounds, Result

class SizeOptions(PointOptions):
    most: int = Field(100, description="The most events.")

class Size(Result):
    over: bool
    def grounds(self): return Grounds(failed=self.over)

def run(options, work):
    return Size(over=work.store.session(options.session).events > options.most)

SIZE = Analysis("size", "Size", "Count events.", "/sizes", SizeOptions, Size, run, run)
COMMANDS["size"] = "__main__:SIZE"
sys.modules["api.cli.views.size"] = types.SimpleNamespace(show=lambda size: print("over:", size.over))

from fastapi.testclient import TestClient
from typer.testing import CliRunner
from api.cli.app import create_cli
from api.server.app import create_app
from api.server.jobs import run_next
from ledger.wiring import Wiring
from turnledger import Ledger

session, wiring = sys.argv[1], Wiring()
assert Ledger().size(session, most=3).verdict == "fail"
ran = CliRunner().invoke(create_cli("size"), ["size", session, "--most", "3"])
assert (ran.exit_code, ran.stdout) == (1, "over: True\\n\\nFAIL\\n"), ran.output
client = TestClient(create_app(wiring), base_url="http://127.0.0.1")
job = client.post("/v1/sizes", json={"session": session, "most": 3}).json()
assert run_next(wiring)
assert client.get(f"/v1/jobs/{job['id']}").json()["result"]["verdict"] == "fail"
assert 'name="most"' in client.get(f"/sessions/{session}/points/12").text
assert "Size of" in client.get("/checks").text
"""


def test_a_new_analysis_is_a_command_a_route_a_job_a_form_and_a_method(ledger):
    ran = subprocess.run(
        [sys.executable, "-c", NEW_ANALYSIS, agent.SESSION], cwd=ROOT, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
