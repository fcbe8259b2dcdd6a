"""Once the compaction is to blame: find the causes, then a pin, and confirm each on new samples."""

from collections.abc import Iterator, Sequence

from ledger.context import View
from ledger.tokens import estimate_tokens
from probes.explain import pin
from probes.explain.blame import Blame
from probes.explain.lost import Loss, Words, restored
from probes.explain.result import Check, Explanation, Quote
from probes.explain.search import Search
from probes.explain.suspects import ranked
from probes.explain.trials import Trials
from probes.language.sentences import shortened
from probes.language.terms import terms
from replayer.point import Arm

NO_CAUSE = (
    "No set of lost events restored the decision. What the compaction added, such as its summary, "
    "may itself mislead: `turnledger audit` lists what it reversed or invented."
)
NO_PIN = "No short quote of the causes restored the decision, so keep these events whole."


class Repair:
    """Fills in the report step by step, so that a run which stops early keeps what it found."""

    def __init__(self, trials: Trials, blame: Blame, report: Explanation) -> None:
        self.trials, self.blame, self.report = trials, blame, report
        self.search = Search(blame.rates)
        self.view = trials.comparison.point.view()
        labels = (each.label for arm in report.arms.values() for each in arm.decisions if each.calls)
        self.subject = terms(" ".join(labels))
        self._control: list[bool | None] = []

    def run(self, lost: Sequence[Loss]) -> None:
        report = self.report
        suspects = ranked(lost, self.trials.comparison.point, self.subject)
        causes = self.search.causes(suspects, lambda chosen: self._test(restored(self.view, chosen)))
        if not causes:
            report.notes.append(NO_CAUSE)
            return
        words = sorted((each for cause in causes for each in cause.words), key=lambda each: each.seq)
        report.causes, report.quotes = sorted({each.seq for each in words}), _quotes(words)
        report.causes_check = self._check(restored(self.view, causes))
        report.verified = report.causes_check.confirmed
        if report.verified:
            self._find_pin(words)

    def _find_pin(self, words: list[Words]) -> None:
        report = self.report
        for chosen in self._pins(words):
            report.pin_check = self._check(self._pinned(chosen))
            if report.pin_check.confirmed:
                report.pin = pin.pin_text(chosen)
                report.pin_tokens = estimate_tokens(report.pin)
                report.quotes = _quotes(words, pin.excerpts(chosen))
                return
        report.notes.append(NO_PIN)

    def _pins(self, words: list[Words]) -> Iterator[list[pin.PinPassage]]:
        """The pins to try: first only the passages that matter, and then the whole causes."""
        whole, tokens = pin.passages(words), sum(estimate_tokens(each.text) for each in words)
        if len(whole) > 1 and tokens > pin.SHORT_TOKENS:
            likeliest = sorted(whole, key=lambda passage: -len(self.subject & terms(passage.text)))
            if needed := self.search.causes(likeliest, lambda some: self._test(self._pinned(some))):
                yield needed
        if whole and tokens <= pin.WHOLE_TOKENS:
            yield whole

    def _pinned(self, chosen: list[pin.PinPassage]) -> View:
        return pin.pinned(self.view, pin.pin_text(chosen)) if chosen else self.view

    def _check(self, view: View) -> Check:
        arm, control = self.trials.arm(view), self._control_samples()
        confirmed, ours, theirs = self.search.confirm(lambda: self._good(arm), lambda: next(control))
        return Check(confirmed=confirmed, pairs=ours.samples, good_with=ours.good, good_without=theirs.good)

    def _control_samples(self) -> Iterator[bool | None]:
        """Compacted samples that the search did not use, so every confirmation can share them."""
        yield from self._control
        while True:
            self._control.append(self._good(self.trials.compacted))
            yield self._control[-1]

    def _test(self, view: View) -> bool | None:
        return self._good(self.trials.arm(view))

    def _good(self, arm: Arm) -> bool | None:
        [sample] = self.trials.samples(arm)
        return None if sample is None else self.blame.is_good(self.trials.symptom.outcome(sample))


def _quotes(words: Sequence[Words], excerpts: Sequence[Words] = ()) -> list[Quote]:
    pinned = {each.seq: each.text for each in excerpts}
    return [
        Quote(seq=each.seq, speaker=each.speaker, text=pinned.get(each.seq) or shortened(each.text))
        for each in words
    ]
