"""Wait for the response after a compaction that is worth replaying."""

from itertools import chain, takewhile

from api.monitor.recency import is_quiet
from ledger.rules import Checker
from ledger.store import SessionInfo, Store
from probes.comparison.points import HORIZON, has_stakes, points_after

PATIENCE_SECONDS = 600
LOOK_AHEAD = 2000


def point_to_replay(store: Store, session: str, compaction: int) -> int | None:
    """The gate's choice: the first response with something at stake, or else the first."""
    return next(iter(points_after(store.load(session), each=1).get(compaction, ())), None)


def is_time_to_choose(store: Store, info: SessionInfo, compaction: int, settle: float) -> bool:
    """Reads only the rules and what followed the compaction, since it is asked whenever the session grows."""
    stated = store.events(info.id, types=["constraint"]) if "constraint" in info.counts else ()
    rules = takewhile(lambda event: event.seq < compaction, stated)
    later = store.events(info.id, compaction, LOOK_AHEAD)
    checker = Checker(records_grants=info.records_grants, referred=())
    stakes = [
        has_stakes(judged)
        for judged in checker.run(chain(rules, takewhile(lambda event: event.type != "compaction", later)))
        if not judged.response.status
    ]
    cut_off = max(checker.position.seq, compaction) < info.events
    if cut_off or len(stakes) > HORIZON or (stakes and is_quiet(info, PATIENCE_SECONDS)):
        return True
    return any(stakes if is_quiet(info, settle) else stakes[:-1])  # The last may have calls to come.
