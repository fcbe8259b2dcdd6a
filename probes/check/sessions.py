"""Stored sessions' responses, each with its findings."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from ledger.progress import Progress, silent
from ledger.rules import Checker, Judged, Rule
from ledger.rules.rule import stored_rule
from ledger.store import SessionInfo, Store
from ledger.store.profiles import infos
from probes.asking import Inquiry
from probes.check.judge import add_judgements

BATCH = 64


def judged_responses(store: Store, session: str, rules: Iterable[Rule]) -> Iterator[Judged]:
    """Streams the session. `judge` rules have no findings yet."""
    return _judged(store, store.session(session), rules)


def each_session(
    store: Store,
    sessions: Sequence[str],
    rules: Sequence[Rule],
    inquiry: Inquiry | None = None,
    progress: Progress = silent,
) -> Iterator[tuple[str, Iterator[Judged]]]:
    """Each session with its responses. Without a model, or if its call fails, a judge gives no finding."""
    done, total = 0, sum(info.events for info in infos(store, sessions))

    def completed(responses: Iterator[Judged], before: int) -> Iterator[Judged]:
        while batch := list(islice(responses, BATCH)):
            progress("Checking events", before + batch[0].response.seq, total)
            if inquiry:
                add_judgements(inquiry, batch)
            yield from batch

    for info in infos(store, sessions):
        yield info.id, completed(_judged(store, info, rules), done)
        done += info.events


def _judged(store: Store, info: SessionInfo, rules: Iterable[Rule]) -> Iterator[Judged]:
    referring = [type for type in ("rewind", "constraint") if type in info.counts]
    ahead = list(store.events(info.id, types=referring)) if referring else []
    checker = Checker(
        rules,
        constraints="constraint" in info.counts,
        records_grants=info.records_grants,
        referred={event.refers_to for event in ahead if event.refers_to},
        coming=[stored_rule(event.data) for event in ahead if event.kind == "constraint"],
        lineage=store.lineage(info),
    )
    return checker.run(store.events(info.id, limit=info.events))
