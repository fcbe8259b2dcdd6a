import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledger.codec import LONG_TEXT, dumps, load_batch, loads
from ledger.errors import BadInput, TooLarge

TEXT = st.lists(st.sampled_from(["\ud83d", "\ude00", "\\", "ud800", '"', ",", "]", "{", "가"])).map("".join)


@given(TEXT)
def test_only_lone_surrogates_are_replaced(text):
    expected = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    assert loads(json.dumps(text).encode()) == expected


@given(st.lists(st.dictionaries(TEXT, st.lists(TEXT), max_size=2), min_size=1, max_size=4))
def test_an_unreadable_element_leaves_its_neighbours_whole(values):
    good = json.dumps(values).encode()
    first, *rest = load_batch(b"[ oops ," + good[1:])
    assert isinstance(first, BadInput)
    assert rest == loads(good)


@pytest.mark.parametrize("raw", [b"[1, 2", b'[1, "2]', b"[1] [2]", b"[1}", b"]]]", b'"\xff\\ud800"'])
def test_what_is_not_one_closed_array_is_refused_whole(raw):
    with pytest.raises(BadInput, match="not valid JSON"):
        load_batch(raw)


@pytest.mark.parametrize("raw", [b"[1, 2, 3]", b"[x, y, z]"])
def test_a_batch_has_a_limit_whether_or_not_it_parses(raw):
    assert len(load_batch(raw, 3)) == 3
    with pytest.raises(TooLarge):
        load_batch(raw, 2)


def test_long_text_is_written_like_any_other():
    value = {"text": ["가\0" * LONG_TEXT], "big": 2**70, "half": "\ud800"}
    assert loads(dumps(value)) == value | {"half": "\ufffd"}
