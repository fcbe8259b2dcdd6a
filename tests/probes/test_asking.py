import pytest
from pydantic import BaseModel

from probes.asking import Inquiry, UnusableAnswer, question, read_answer


class Grade(BaseModel):
    correct: bool


SUM = question("Grade it.", "2 + 2 = 4", Grade)


@pytest.mark.parametrize("text", ['{"correct": true}', 'Well {so}:\n```json\n{"correct": true}\n```\nDone.'])
def test_an_answer_is_found_among_prose(text):
    assert read_answer(text, Grade) == Grade(correct=True)


def test_an_unusable_answer_is_an_error_and_never_a_grade(model, store):
    model.script = lambda _: '{"quoted": {"correct": true}} I cannot say.'
    inquiry = Inquiry(model.sampler(store))
    for _ in range(2):
        with pytest.raises(UnusableAnswer):
            inquiry.ask(SUM, Grade, "s")
    assert (len(model.requests), inquiry.usage().errors) == (2, 2)


def test_the_next_run_asks_again_until_it_has_an_answer(model, store):
    def attempt(reply):
        model.script = lambda _: reply
        return Inquiry(model.sampler(store)).attempt(SUM, Grade, "s")

    assert isinstance(attempt("Hm."), UnusableAnswer)
    assert attempt('{"correct": true}') == attempt("Hm.") == Grade(correct=True)
    assert len(model.requests) == 3
