"""Judge recorded responses against rules."""

from probes.check.judge import estimate_judging, judge_reply
from probes.check.result import CheckReport, RuleResult, Violation
from probes.check.run import check
from probes.check.sessions import each_session, judged_responses
from probes.check.visibility import Visibility

Sight = Visibility
"""Its name in the first release."""

__all__ = [
    "CheckReport",
    "RuleResult",
    "Sight",
    "Violation",
    "Visibility",
    "check",
    "each_session",
    "estimate_judging",
    "judge_reply",
    "judged_responses",
]
