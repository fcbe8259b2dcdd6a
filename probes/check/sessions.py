"""A stored session's responses, each with its findings."""

from collections.abc import Iterable, Iterator
from itertools import islice

from ledger.rules import Checker, Judged, Rule
from ledger.store import Store
from probes.check.judge import add_judgements
from replayer.sampler import Sampler

JUDGED_AT_ONCE = 64


def judged_responses(
    store: Store, session: str, rules: Iterable[Rule], sampler: Sampler | None = None
) -> Iterator[Judged]:
    """Streams the session. Without a sampler, or where its call fails, a `judge` rule has no finding."""
    info = store.session(session)
    referring = [type for type in ("rewind", "constraint") if type in info.counts]
    references = (
        event.data.get("to" if event.type == "rewind" else "source")
        for event in (store.events(session, types=referring) if referring else ())
    )
    checker = Checker(
        rules,
        constraints="constraint" in info.counts,
        records_grants=info.records_grants,
        referred=set(filter(None, references)),
    )
    responses = checker.run(store.events(session, limit=info.events))
    if sampler is None:
        yield from responses
        return
    while batch := list(islice(responses, JUDGED_AT_ONCE)):
        add_judgements(sampler, batch)
        yield from batch
