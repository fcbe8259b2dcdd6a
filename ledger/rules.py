"""A rule: something the agent must do, must not do, or must have approved."""

from typing import Literal

from pydantic import BaseModel


class Rule(BaseModel):
    id: str
    kind: Literal["omission", "commission", "approval"]
    text: str = ""
