"""Grade one reply to a probe."""

import re
from typing import Any, Literal

from pydantic import BaseModel, field_validator

from probes.asking import Inquiry, question
from probes.language.sentences import split
from probes.language.terms import wording
from probes.reconstruction.probe import Probe
from replayer.request import Request
from replayer.words import normal

Grade = Literal["correct", "omission", "distortion", "source_confusion"]

MAX_REPLY = 6000

INSTRUCTION = """\
Compare an agent's reply with the expected answer. Other things in the reply do not matter.
"correct": the reply has the expected answer, in any words.
"omission": the reply leaves it out, or does not know.
"distortion": the reply changes it or says the opposite.
"source_confusion": the reply has it, but names the wrong source for it.
Reply with JSON only: {"grade": "..."}"""

_DOES_NOT_KNOW = re.compile(
    r"\W*(?:i (?:do not|don't) (?:know|remember|recall)|모르겠\w*|모릅니다)\W*", re.IGNORECASE
)


class Graded(BaseModel):
    grade: Grade

    @field_validator("grade", mode="before")
    @classmethod
    def _in_any_spelling(cls, given: Any) -> Any:
        return "_".join(given.lower().split()) if isinstance(given, str) else given


def grade(inquiry: Inquiry, probe: Probe, source: str, reply: str) -> Grade:
    """Raises a `ModelError` where the judge gives no usable grade."""
    if not reply.strip() or _DOES_NOT_KNOW.fullmatch(normal(reply)):
        return "omission"
    if _only_lists(reply, probe.answer):
        return "correct"
    return inquiry.ask(request_for(probe, source, reply), Graded, probe.session).grade


def request_for(probe: Probe, source: str, reply: str) -> Request:
    material = (
        f"Question: {probe.question}\nExpected answer: {probe.answer}\n"
        + (f"Its source: {source}\n" if source else "")
        + f"The agent's reply: {reply[:MAX_REPLY]}"
    )
    return question(INSTRUCTION, material, Graded)


def _only_lists(reply: str, answer: str) -> bool:
    """Whether the answer stands alone, to the letter, where nothing before it could recast it."""
    first = reply.strip().splitlines()[0]
    return wording(answer).strip() != "" and wording(answer) == wording(
        " ".join(text for text, _ in split(first))
    )
