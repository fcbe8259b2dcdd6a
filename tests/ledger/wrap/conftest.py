import copy

import pytest

from tests.support.providers import log, providers  # noqa: F401


class FakeModel:
    """A model function in this process. It keeps what it was sent, and gives the replies that are queued."""

    def __init__(self):
        self.requests = []
        self.replies = []
        self.usage = None

    def __call__(self, model="m", messages=(), **options):
        self.requests.append(copy.deepcopy({"messages": messages, **options}))
        message = self.replies.pop(0) if self.replies else f"a{len(self.requests)}"
        if isinstance(message, Exception):
            raise message
        message = {"role": "assistant", "content": message} if isinstance(message, str) else message
        return {"choices": [{"message": message}], "usage": self.usage}


@pytest.fixture
def fake():
    return FakeModel()
