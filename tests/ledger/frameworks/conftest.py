from tests.support.providers import log, providers  # noqa: F401
