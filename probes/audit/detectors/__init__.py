"""One small detector for each kind of fault that events can show. In doubt, a detector says nothing."""

from collections.abc import Callable, Iterable

from probes.audit.detectors.broken import broken_summary
from probes.audit.detectors.invented import invented_words
from probes.audit.detectors.next_steps import cancelled_work, unanswered_proposal, unrequested_steps
from probes.audit.detectors.person import dropped, repeated
from probes.audit.detectors.redone import redone
from probes.audit.detectors.retried import retried
from probes.audit.detectors.violation import violations
from probes.audit.document import AuditFinding
from probes.audit.stretch import Stretch

DETECTORS: tuple[Callable[[Stretch], Iterable[AuditFinding]], ...] = (
    broken_summary,
    invented_words,
    unrequested_steps,
    unanswered_proposal,
    cancelled_work,
    violations,
    redone,
    retried,
    repeated,
    dropped,
)
