import pytest

from tests.support.transcripts import Claude, only_session


@pytest.fixture
def file():
    return Claude()


@pytest.fixture
def read(file, tmp_path):
    return lambda: only_session(file.write(tmp_path / "transcript.jsonl"))
