"""The compose file, and its layout run as processes with the file's own settings. No container is started."""

import json
import re
import shutil
import subprocess
import sys
import time
import zipfile
from contextlib import ExitStack

import pytest
import yaml

from api.erasure.retention import RetentionSettings
from api.monitor.settings import MonitorSettings
from ledger import Recorder
from ledger.errors import Unavailable
from ledger.stream.names import SHARDS, shard_of
from tests.support.nats import Nats, create_stream
from tests.support.server import Server
from tests.support.services import ROOT, eventually, free_port, need

COMPOSE = (ROOT / "docker-compose.yml").read_text()
DOCKERFILE = (ROOT / "Dockerfile").read_text()
# As `openssl rand -hex` can make them. NATS would read the last two as numbers.
SECRETS = {
    "TURNLEDGER_TOKEN": "7f3a",
    "POSTGRES_PASSWORD": "c01d",
    "NATS_PASSWORD": "12e4",
    "NATS_ROUTE_PASSWORD": "0042",
}
REQUIRED = re.compile(r"\$\{(\w+):\?[^}]*\}")
SERVICES = yaml.safe_load(REQUIRED.sub(lambda match: SECRETS[match[1]], COMPOSE))["services"]
NODES = [name for name in SERVICES if name.startswith("nats")]
REPLICAS = [name for name in SERVICES if "build" in SERVICES[name]]


def test_no_secret_has_a_default():
    assert set(REQUIRED.findall(COMPOSE)) == set(SECRETS)
    for service in yaml.safe_load(COMPOSE)["services"].values():
        for name, value in service["environment"].items():
            if re.search("PASSWORD|TOKEN|KEY", name) and value is not None:
                assert REQUIRED.fullmatch(value.strip('"')), name


@pytest.mark.parametrize("name", SERVICES)
def test_a_service_has_a_health_check_and_a_volume_and_is_closed_to_the_network(name):
    service = SERVICES[name]
    assert service["healthcheck"]["test"][0] == "CMD"
    assert service["volumes"][0].partition(":")[0] in yaml.safe_load(COMPOSE)["volumes"]
    assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))


def test_the_replicas_get_the_settings_of_the_monitor_and_of_retention():
    names = {
        f"TURNLEDGER_{name.upper()}" for name in MonitorSettings.model_fields | RetentionSettings.model_fields
    }
    assert names <= SERVICES[REPLICAS[0]]["environment"].keys()


def test_docker_compose_accepts_the_file_only_with_every_secret(tmp_path):
    program = need("docker-compose")
    (tmp_path / "empty").touch()

    def config(secrets):
        command = [program, "--env-file", tmp_path / "empty", "config"]
        return subprocess.run(command, cwd=ROOT, env=secrets, capture_output=True, text=True)

    assert yaml.safe_load(config(SECRETS).stdout)["services"].keys() == SERVICES.keys()
    for missing in SECRETS:
        refused = config(SECRETS | {missing: ""})
        assert refused.returncode != 0
        assert missing in refused.stderr


def test_the_image_copies_all_that_the_package_needs_and_does_not_run_as_root(tmp_path):
    source = tmp_path / "source"
    source.mkdir()
    names = [name for line in re.findall(r"^COPY (?!--)(.+) \S+$", DOCKERFILE, re.M) for name in line.split()]
    assert set(names) == set(re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.M))
    for name in names:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source, check=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {"turnledger/_api/main.py", "ledger/recorder.py"} <= set(wheel.namelist())
    assert int(re.findall(r"^USER (\d+)", DOCKERFILE, re.M)[-1]) > 0


@pytest.fixture
def local():
    """Turns each container's address into a free port on loopback."""
    ports = {f"{node}:{port}": free_port() for node in NODES for port in (4222, 6222, 8222)}
    return lambda text: re.sub("|".join(ports), lambda match: f"127.0.0.1:{ports[match[0]]}", text)


@pytest.fixture
def cluster(local, tmp_path, monkeypatch):
    """The cluster's URL, as the replicas get it, and its nodes by name."""
    config = (ROOT / "deploy/nats.conf").read_text().replace('"/data"', '"."')
    if b"v2.9." in subprocess.check_output([need("nats-server"), "--version"]):
        config = config.replace("sync_interval: always", "")  # It came with 2.10.
    nodes = {name: Nats(tmp_path / name) for name in NODES}
    with ExitStack() as running:
        for name, node in nodes.items():
            (node.folder / "server.conf").write_text(local(re.sub(r'"[\d.]+:', f'"{name}:', config)))
            for variable, value in SERVICES[name]["environment"].items():
                monkeypatch.setenv(variable, local(value))
            running.enter_context(node)
        for name in NODES:
            probe = [need("curl"), "--fail", "--silent", local(f"http://{name}:8222/healthz")]
            eventually(lambda probe=probe: time.sleep(0.2) or subprocess.run(probe).returncode == 0, 120)
        yield local(SERVICES[REPLICAS[0]]["environment"]["TURNLEDGER_NATS"]), nodes


def contents(response):
    return (json.loads(line[6:])["data"]["content"] for line in response.iter_lines() if line[:6] == "data: ")


def test_every_replica_streams_every_shard_and_outlives_the_other_and_a_node(postgres, cluster):
    cluster, nodes = cluster
    settings = {"db": postgres.new_database(), "nats": cluster, "token": SECRETS["TURNLEDGER_TOKEN"]}
    sessions = {shard_of(f"s{number}"): f"s{number}" for number in range(200)}
    assert sessions.keys() == set(SHARDS)
    with ExitStack() as running:
        first, second = (running.enter_context(Server(**settings)) for _ in REPLICAS)
        probe = SERVICES[REPLICAS[0]]["healthcheck"]["test"][-1].replace("8000", str(first.port))
        subprocess.run([sys.executable, "-c", probe], check=True)
        with pytest.raises(Unavailable, match="Authorization"):
            create_stream(cluster.replace(f":{SECRETS['NATS_PASSWORD']}@", ":wrong@"))
        eventually(lambda: all("writing 8 of" in replica.log for replica in (first, second)))
        assert create_stream(cluster).config.num_replicas == 3
        logs = [running.enter_context(Recorder(cluster, session=name)) for name in sessions.values()]

        def say(text):
            for log in logs:
                log.message("user", text)
            logs[0].flush(timeout=120)

        def watch(replica):
            paths = (f"/v1/sessions/{log.session}/stream" for log in logs)
            return [contents(running.enter_context(replica.http.stream("GET", path))) for path in paths]

        say("old")
        eventually(lambda: len(first.http.get("/v1/sessions").json()["items"]) == len(logs))
        on_first, on_second = watch(first), watch(second)
        say("live")
        for stream in on_first + on_second:
            assert [next(stream), next(stream)] == ["old", "live"]

        first.kill()
        say("without a writer")
        assert {next(stream) for stream in on_second} == {"without a writer"}
        nodes[create_stream(cluster).cluster.leader].kill()
        say("without the leader")
        assert {next(stream) for stream in on_second} == {"without the leader"}
        assert all(second.http.get(f"/v1/sessions/{log.session}/verify").json()["ok"] for log in logs)
