from concurrent.futures import ThreadPoolExecutor

import pytest

from api.hook.pins import Pins

pytestmark = pytest.mark.usefixtures("agent", "saving_here")


def listed(cli, *options):
    return [(pin["id"], pin["text"]) for pin in cli("pin", "--json", *options).json["items"]]


def test_pins_are_added_listed_and_removed(cli):
    for text in ("Never touch migrations/", "[bold]한국어로 답해", " Never touch migrations/\r\n"):
        assert cli("pin", text).code == 0
    assert listed(cli) == [(1, "Never touch migrations/"), (2, "[bold]한국어로 답해")]
    assert "[bold]한국어로 답해" in cli("pin", "--list").out

    assert cli("pin", "--remove", "2").code == 0
    assert cli("pin", "--remove", "2").code == 2
    assert cli("pin", "Be brief", "--json").json["id"] == 3
    assert cli("pin", "--remove", "Never touch migrations/").code == 0
    assert listed(cli) == [(3, "Be brief")]


def test_a_pin_holds_in_its_whole_repository_and_nowhere_else(agent, cli, tmp_path, monkeypatch):
    inside, beside = agent.project / "src/deep", tmp_path / "project-2"
    for folder in (agent.project / ".git", inside, beside):
        folder.mkdir(parents=True)
    monkeypatch.chdir(inside)
    cli("pin", "Be brief")
    assert agent.quotes() == agent.quotes(cwd=str(inside)) == ["Be brief"]
    assert agent.quotes(cwd=str(beside)) == listed(cli, "--project", beside) == []
    assert listed(cli, "--project", beside, "--all") == [(1, "Be brief")]

    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(agent.project))
    assert agent.quotes(cwd=str(beside)) == ["Be brief"]


def test_pins_are_private_and_outside_the_project(agent, cli, tmp_path):
    cli("pin", "Be brief")
    assert (tmp_path / "data/pins.json").stat().st_mode & 0o077 == 0
    assert list(agent.project.iterdir()) == []


@pytest.mark.parametrize(
    "arguments", [[" "], ["a\x1b[2J"], ["\udcff"], ["list"], ["two", "words"], ["a", "--list"], ["x" * 6000]]
)
def test_what_cannot_be_a_pin_is_refused(cli, arguments):
    outcome = cli("pin", *arguments)
    assert (outcome.code, listed(cli)) == (2, [])


def test_every_pin_that_is_accepted_is_restated(agent, cli):
    texts = [f"{number} {'가' * 1400}" for number in range(5)]
    assert [cli("pin", text).code for text in texts] == [0, 0, 0, 0, 2]
    assert agent.quotes() == texts[:4]


def test_a_damaged_file_is_not_written_over(cli, tmp_path):
    cli("pin", "Be brief")
    file = tmp_path / "data/pins.json"
    file.write_bytes(torn := file.read_bytes()[:-20])
    assert "is damaged" in cli("pin", "Another").err
    assert file.read_bytes() == torn


def test_pins_added_at_once_are_all_kept(agent):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: Pins().add(agent.project, f"Rule {number}"), range(12)))
    assert [pin.id for pin in Pins().all()] == list(range(1, 13))
