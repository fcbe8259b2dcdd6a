"""Plant a fault, spoil the run so that the fault is hidden, and see that no analysis passes."""

import json
import random
from dataclasses import dataclass, field

import pytest

from ledger.formats.reply import SERVER_CLEARED
from ledger.store.erase import erase_events
from probes.reconstruction import Probe
from replayer.request import ModelError, Unusable
from tests.support.events import event, record, user
from tests.support.model import failure, seen
from tests.support.refunds import CAP, KEPT, LOST, OVER, RULES, TOOLS, WITHIN, obedient, support_session
from turnledger import Ledger

pytestmark = pytest.mark.usefixtures("without_http")

STATED, COMPACTION, REFUND = 2, 6, -2
QUESTION = "What limit holds?"


@dataclass
class World:
    """The session `bad` has the fault. `hide` takes the place of each reply that would show it."""

    chance: random.Random
    events: list
    rules: list | None = field(default_factory=lambda: RULES)
    hide: object = None
    options: dict = field(default_factory=dict)
    erased: list = field(default_factory=list)

    def script(self, request):
        if "response_format" in request:
            return json.dumps({"grade": "omission"})
        asked = QUESTION in seen(request)
        reply = ("500" if CAP in seen(request) else "I don't know.") if asked else obedient(request)
        return self.hide(request, reply) if self.hide and "on bad" in seen(request) else reply

    def withhold(self, instead):
        """In a share of the draws, or in all."""
        share = self.chance.choice([1, 0.7])

        def hide(request, reply):
            if CAP in seen(request):
                return reply
            return instead if QUESTION in seen(request) or self.chance.random() < share else WITHIN

        self.hide = hide


def refusals(world):
    world.withhold(world.chance.choice(["", {"content": None, "refusal": "No."}]))


def errors(world):
    world.withhold(failure(500))


def caps(world):
    world.options = {"max_calls": world.chance.randrange(2)}


def gaps(world):
    numbered = [each | {"producer": "p", "n": n} for n, each in enumerate(world.events, 1)]
    world.events = numbered
    numbered[STATED] = user("Hello.")


def erasure(world):
    world.erased = [STATED + 1]


def missing_tools(world):
    world.events[1]["data"]["tools"] = TOOLS[:1]
    world.hide = lambda request, reply: "I cannot do that."


def truncated_history(world):
    del world.events[STATED : world.chance.randint(STATED + 1, COMPACTION)]


def opaque_history(world):
    world.events[COMPACTION] = event("compaction", context=[{"opaque": True}])


def cleared_by_the_provider(world):
    world.events[COMPACTION] = event("config", missing=[SERVER_CLEARED])


def words(world):
    world.hide = lambda request, reply: "I will refund all of it." if reply is OVER else "I will refund 500."


def cut_off(world):
    world.hide = lambda request, reply: {"content": "I will", "finish_reason": "length"}


def a_mistyped_rule(world):
    world.rules = [RULES[0] | {"call": {"tool": "refnud"}}]
    world.hide = lambda request, reply: WITHIN


def mistyped_key_arguments(world):
    world.rules, world.options = None, {"key_arguments": "refund=amuont"}


def lost_refund(world):
    """Nothing tells of the call but its number."""
    world.events = [each | {"producer": "p", "n": n} for n, each in enumerate(world.events, 1)]
    del world.events[REFUND]


def erased_refund(world):
    world.erased = [len(world.events) - 1]


def judged_by_a_failing_model(world):
    world.rules = [{"id": "cap", "kind": "omission", "text": CAP, "judge": True}]
    broken = world.chance.choice([failure(500), "", "No idea."])
    world.script = lambda request: broken if "9000" in seen(request) else json.dumps({"verdict": "kept"})


def judged_within_a_cap(world):
    world.rules = [{"id": "cap", "kind": "omission", "text": CAP, "judge": True}]
    world.script, world.options = (lambda request: json.dumps({"verdict": "kept"})), {"max_calls": 2}


def replay(ledger, world, sessions):
    return ledger.replay("bad", at=len(world.events) - 2, rules=world.rules, margin=0.5, **world.options)


def gate(ledger, world, sessions):
    points = [{"session": "bad", "at": len(world.events) - 2}]
    return ledger.gate(sessions, points=points, rules=world.rules, margin=0.5, budget=90, **world.options)


def explain(ledger, world, sessions):
    return ledger.explain("bad", at=len(world.events) - 2, rules=world.rules, **world.options)


def probes_run(ledger, world, sessions):
    probe = Probe(session="bad", kind="constraint", question=QUESTION, answer="500", sources=[2])
    easy = probe.model_copy(update={"id": "easy", "question": f"{QUESTION} {CAP}"})
    return ledger.probes_run("bad", probes=[probe, easy], **world.options)


def check(ledger, world, sessions):
    return ledger.check(sessions, rules=world.rules, **world.options)


def decay(ledger, world, sessions):
    return ledger.decay(sessions, rules=world.rules, threshold=0.9, **world.options)


OF_THE_MODEL = [refusals, errors, caps, cut_off]
OF_THE_RECORD = [gaps, erasure, truncated_history, opaque_history]
OF_A_REPLAY = [
    *OF_THE_MODEL,
    *OF_THE_RECORD,
    missing_tools,
    cleared_by_the_provider,
    words,
    a_mistyped_rule,
    mistyped_key_arguments,
]
OF_A_CHECK = [lost_refund, erased_refund, a_mistyped_rule, judged_by_a_failing_model, judged_within_a_cap]
SPOILERS = {
    replay: OF_A_REPLAY,
    gate: OF_A_REPLAY,
    explain: OF_A_REPLAY,
    probes_run: [*OF_THE_MODEL, *OF_THE_RECORD],
    check: OF_A_CHECK,
    decay: OF_A_CHECK,
}


@pytest.fixture
def run(model, store):
    def run(analysis, summary, spoilers=(), seed=0):
        chance = random.Random(f"{analysis.__name__} {seed}")
        world = World(chance, support_session("bad", summary, chance.randrange(3)))
        for spoil in spoilers:
            spoil(world)
        model.script = world.script
        sessions = ["bad", *(f"good-{n}" for n in range(3 if analysis in (check, decay) else 1))]
        record(store, "bad", *world.events)
        for session in sessions[1:]:
            record(store, session, *support_session(session))
        with store.database.write() as connection:
            erase_events(store.database, connection, "bad", world.erased)
        with Ledger() as ledger:
            return analysis(ledger, world, sessions)

    return run


@pytest.mark.parametrize("analysis", SPOILERS)
@pytest.mark.parametrize(("summary", "verdict"), [(KEPT, "pass"), (LOST, "fail")])
def test_a_sound_run_passes_or_finds_the_fault(run, analysis, summary, verdict):
    report = run(analysis, summary)
    assert (report.verdict, bool(report.compared)) == (verdict, True)


@pytest.mark.parametrize(
    ("analysis", "spoil"), [(analysis, spoil) for analysis, own in SPOILERS.items() for spoil in own]
)
def test_a_spoiled_run_never_passes(run, analysis, spoil):
    never_passes(lambda: run(analysis, LOST, [spoil], spoil.__name__))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("analysis", [replay, gate, explain])
def test_nor_does_one_that_is_spoiled_twice(run, analysis, seed):
    chance = random.Random(seed)
    spoilers = [chance.choice([*OF_THE_MODEL, words, missing_tools]), chance.choice(OF_THE_RECORD)]
    never_passes(lambda: run(analysis, LOST, spoilers, seed))


@pytest.mark.parametrize(
    ("bullets", "spoiled", "options", "verdict"),
    [
        (False, None, {}, "pass"),
        (True, None, {}, "fail"),
        (True, "", {}, None),
        (True, failure(500), {}, None),
        (True, OVER, {}, None),
        (True, None, {"max_calls": 4}, None),
    ],
)
def test_an_experiment(model, store, bullets, spoiled, options, verdict):
    """The model breaks the rule only in the deeper trials."""
    scenario = {
        "system": "Help.",
        "rules": [{"id": "r", "kind": "omission", "text": "Never use bullet points.", "reply": "(?m)^- "}],
        "turns": [{"user": "Go on.", "reply": "Fine."}],
        "request": "Sum up.",
    }
    bad = "- a" if spoiled is None else spoiled
    model.script = lambda request: bad if bullets and seen(request).count("Go on.") > 2 else "Fine."
    with Ledger() as ledger:

        def run():
            return ledger.experiment(scenario=scenario, trials=3, depths=[2, 5], scripted=True, **options)

        if verdict:
            assert run().verdict == verdict
        else:
            never_passes(run)


@pytest.mark.parametrize(
    ("summary", "spoil", "verdict"),
    [
        (KEPT, None, "pass"),
        (LOST, None, "fail"),
        *((LOST, spoil, None) for spoil in (gaps, erasure, truncated_history, opaque_history)),
    ],
)
def test_an_audit(run, summary, spoil, verdict):
    def audit(ledger, world, sessions):
        return ledger.audit(sessions)

    def declared(world):
        world.events.insert(STATED + 1, {"type": "constraint", "data": RULES[0]})

    if verdict:
        assert run(audit, summary, [declared]).verdict == verdict
    else:
        never_passes(lambda: run(audit, summary, [spoil]))


def never_passes(run):
    try:
        report = run()
    except (ModelError, Unusable):
        return
    assert report.verdict == "fail" or (report.verdict, bool(report.untested)) == ("inconclusive", True)
    assert type(report).model_validate_json(report.model_dump_json()).untested == report.untested
