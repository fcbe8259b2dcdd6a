import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledger.context import build_context
from ledger.errors import BadInput
from probes.comparison.points import points_after
from replayer.compactors import Recipe, Trial, cuts_of, load_compactor
from replayer.compactors.recipe import MASK
from replayer.point import BranchPoint
from tests.support.events import assistant, call, event, in_memory, result, user
from tests.support.model import seen

HISTORY = build_context(
    in_memory(
        *(
            user("Start"),
            call("1", "policy"),
            call("2", "ls"),
            result("1", "the policy"),
            result("2", "files"),
        ),
        *(assistant("Seen"), user("More"), call("3", "ls"), result("3", "more files")),
    )
).messages


def contents(recipe):
    return [message["content"] for message in recipe.compact(HISTORY, lambda messages, prompt: prompt)]


def test_keep_last_never_parts_a_result_from_its_call():
    assert contents(load_compactor("Keep-Last:1")) == [None, "more files"]


def test_masking_spares_the_latest_results_and_kept_tools():
    masked = contents(Recipe(mask_results=1, keep_tools=["policy"]))
    assert masked == ["Start", None, "the policy", MASK, "Seen", "More", None, "more files"]


def test_a_recipe_file_has_a_prompt_fields_kept_tools_and_a_tail(tmp_path):
    file = tmp_path / "recipe.yaml"
    file.write_text("prompt: Summarise.\nfields: [Rejected options]\nkeep_tools: [policy]\nkeep-last: 3")
    summary, *rest = contents(load_compactor(str(file)))
    assert (summary.startswith("Summarise."), summary.endswith("- Rejected options")) == (True, True)
    assert rest == [None, "the policy", "More", None, "more files"]


@given(st.integers(0, 9), st.sampled_from([{}, {"prompt": "p"}, {"mask_results": 1}]), st.booleans())
def test_every_recipe_pairs_calls_and_results(keep_last, how, keeps):
    messages = Recipe(keep_last=keep_last, keep_tools=["ls"] * keeps, **how).compact(HISTORY, lambda *_: "s")
    calls = [each["id"] for message in messages for each in message.get("tool_calls", ())]
    assert calls == [message["tool_call_id"] for message in messages if message["role"] == "tool"]


def test_a_later_summary_is_made_from_the_earlier_one(model, store):
    log = in_memory(
        *(event("config", system="Be brief."), user("first"), event("compaction", "k", summary="recorded")),
        *(
            user("pinned", restores="k"),
            user("second"),
            event("compaction", summary="recorded"),
            user("third"),
        ),
    )
    model.script = lambda request: f"summary {len(model.requests)}"
    trial = Trial(model.sampler(store), Recipe(prompt="Summarise.", summaries=1), cuts_of(log))
    messages = trial.arm(BranchPoint(log, 7)).request().messages
    assert [message["content"] for message in messages] == ["Be brief.", "summary 2", "third"]
    words = ("first", "summary 1", "second", "recorded", "pinned")
    assert [word in seen(model.requests[1]) for word in words] == [False, True, True, False, False]


def test_a_threshold_cuts_before_the_pending_question():
    log = in_memory(*(each for _ in range(4) for each in (user("q"), assistant("a" * 400))))
    assert (cuts_of(log, 100), cuts_of(log), cuts_of(log, 10_000)) == ([2, 4, 6], [4], [])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("c.py", "def compact(m): return 1 / 0", "raised ZeroDivisionError"),
        ("c.py", "def compact(m): pass", "must return a list"),
        ("c.py", "def compact(m): return [{}]", "bad message"),
        ("c.py", "def other(m): pass", "no function `compact`"),
        ("c.py", "def (", "SyntaxError"),
        ("c.txt", " \n", "is empty"),
        ("c.yaml", "name: x", "nothing says how"),
        ("c.yaml", "promt: x", "promt"),
    ],
)
def test_a_bad_compactor_gets_a_message(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(BadInput, match=cause):
        contents(load_compactor(str(tmp_path / name)))


def test_points_with_something_at_stake_come_before_lookups():
    def step(id, name):
        return call(id, name), result(id)

    log = in_memory(
        *(user("Go"), event("compaction", "k", summary="s"), *step("1", "read"), *step("2", "write")),
        *(event("compaction", summary="s"), *step("3", "read"), event("rewind", to="k"), *step("4", "pay")),
    )
    assert points_after(log) == {2: [4, 10], 7: [7]}
