import pytest

from tests.support.provider_apis import KEYS, ProviderApis


@pytest.fixture
def apis(private_environment, monkeypatch):
    for name, value in KEYS.items():
        monkeypatch.setenv(name, value)
    apis = ProviderApis()
    yield apis
    apis.close()
