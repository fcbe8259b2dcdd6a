"""Compare the ledger with what the agents were told."""

from collections import Counter, defaultdict
from itertools import pairwise

from ledger.events import text_of
from ledger.store.rejects import list_rejects
from ledger.store.verify import verify
from tests.faults.events import call_of, event_of, session_of

PROBLEMS = ("lost", "duplicated", "reordered", "changed", "rejected", "gaps", "broken")


def check(store, acknowledged, odd=0):
    """The cases of each problem that has any. `acknowledged` holds each agent's set of event numbers.

    An event without an acknowledgement may be missing or late, but not doubled or changed. Of the
    invalid events that were sent on purpose, all `odd` must be among the rejects.
    """
    found = defaultdict(list)
    stored = defaultdict(set)
    for session in store.sessions():
        agent = session.id.rpartition("-")[0]
        if agent == "odd":
            continue
        numbers = []
        for number, is_intact in (_turns if agent == "otlp" else _events)(store, session.id, agent):
            numbers.append(number)
            found["changed"] += [] if is_intact else [(agent, number)]
        stored[agent].update(numbers)
        counts = Counter(numbers)
        found["duplicated"] += [(agent, number) for number, count in counts.items() if count > 1]
        promised = [number for number in counts if number in acknowledged[agent]]
        found["reordered"] += [(agent, second) for first, second in pairwise(promised) if second < first]
        if session.gaps:
            found["gaps"].append((session.id, session.gaps))
    for agent, numbers in acknowledged.items():
        found["lost"] += [(agent, number) for number in sorted(numbers - stored[agent])]
    rejects = list_rejects(store.database)
    found["rejected"] = [reject.reason for reject in rejects if reject.session != "odd-0"]
    if (kept := len(rejects) - len(found["rejected"])) != odd:
        found["rejected"].append(f"{kept} of {odd} invalid events were kept")
    found["broken"] = [(broken.session, broken.seq) for broken in verify(store).broken]
    return {problem: found[problem] for problem in PROBLEMS if found[problem]}


def _events(store, session, agent):
    for event in store.events(session):
        number = event.data["number"]
        yield (
            number,
            (session, event.type, event.data) == (session_of(agent, number), *event_of(agent, number)),
        )


def _turns(store, session, _):
    """Each reply's number, and whether its context is its span's request."""
    said = []
    for event in store.events(session, types=["message", "compaction"]):
        said.append({"role": event.data.get("role"), "content": text_of(event.data.get("content"))})
        if event.from_model:
            number = int(said[-1]["content"].split()[-1])
            yield number, (session, said[:-1], said[-1]) == call_of(number)
