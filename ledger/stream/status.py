"""The state of the stream. It is apart from `setup`, so that naming it loads no NATS client."""

from pydantic import BaseModel


class StreamStatus(BaseModel):
    version: str | None = None
    messages: int = 0
    """Messages that wait to be stored. One may hold many events."""
    bytes: int = 0
    oldest_seconds: float = 0
    replicas: int = 0
    warning: str | None = None
    objects: int = 0
    """Chunks of large events in the object store."""
