import pytest
from pydantic import BaseModel

from probes.asking import UnusableAnswer, ask, question, read_answer


class Grade(BaseModel):
    correct: bool


@pytest.mark.parametrize("text", ['{"correct": true}', 'Well {so}:\n```json\n{"correct": true}\n```\nDone.'])
def test_an_answer_is_found_among_prose(text):
    assert read_answer(text, Grade) == Grade(correct=True)


def test_an_unusable_answer_is_an_error_and_never_a_grade(model, store):
    model.script = lambda _: '{"quoted": {"correct": true}} I cannot say.'
    with pytest.raises(UnusableAnswer):
        ask(model.sampler(store), question("Grade it.", "2 + 2 = 4", Grade), Grade, "s")
    assert len(model.requests) == 2
