"""Compare the ledger with what the agents were told."""

from collections import Counter, defaultdict
from itertools import pairwise

from ledger.store.rejects import list_rejects
from ledger.store.verify import verify
from tests.faults.events import event_of, session_of

PROBLEMS = ("lost", "duplicated", "reordered", "changed", "rejected", "gaps", "broken")


def check(store, acknowledged):
    """The cases of each problem that has any. `acknowledged` holds each agent's set of event numbers.

    An event without an acknowledgement may be missing or late, but not doubled or changed.
    """
    found = defaultdict(list)
    stored = defaultdict(set)
    for session in store.sessions():
        agent = session.id.rpartition("-")[0]
        numbers = []
        for event in store.events(session.id):
            numbers.append(number := event.data["number"])
            if (session.id, event.type, event.data) != (session_of(agent, number), *event_of(agent, number)):
                found["changed"].append((agent, number))
        stored[agent].update(numbers)
        counts = Counter(numbers)
        found["duplicated"] += [(agent, number) for number, count in counts.items() if count > 1]
        promised = [number for number in counts if number in acknowledged[agent]]
        found["reordered"] += [(agent, second) for first, second in pairwise(promised) if second < first]
        if session.gaps:
            found["gaps"].append((session.id, session.gaps))
    for agent, numbers in acknowledged.items():
        found["lost"] += [(agent, number) for number in sorted(numbers - stored[agent])]
    found["rejected"] = [reject.reason for reject in list_rejects(store.database)]
    found["broken"] = [(broken.session, broken.seq) for broken in verify(store).broken]
    return {problem: found[problem] for problem in PROBLEMS if found[problem]}
