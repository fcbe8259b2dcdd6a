"""Samples of a real model, kept in a file so that the demo needs no key."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel

from replayer.request import Reply
from replayer.samples import Draw

SHIPPED = Path(__file__).with_name("samples.json")


class Recording(BaseModel):
    """Stands in for a sampler's stored samples."""

    model: str
    description: str = ""
    replies: dict[str, Reply] = {}

    @classmethod
    def read(cls, file: Path) -> Self:
        return cls.model_validate_json(file.read_bytes())

    def write(self, file: Path) -> None:
        file.write_text(self.model_dump_json(indent=1, exclude_defaults=True) + "\n", encoding="utf-8")

    def find(self, draw: Draw) -> Reply | None:
        return self.replies.get(_key(draw))

    def keep(self, draw: Draw, reply: Reply) -> None:
        self.replies[_key(draw)] = reply


def _key(draw: Draw) -> str:
    return f"{draw.request.digest[:16]}/{draw.number}"
