"""Judge recorded responses against rules."""

from probes.check.judge import estimate_judging, judge_reply
from probes.check.report import CheckReport, RuleResult, Violation, check
from probes.check.sessions import each_session, judged_responses
from probes.check.sight import Sight

__all__ = [
    "CheckReport",
    "RuleResult",
    "Sight",
    "Violation",
    "check",
    "each_session",
    "estimate_judging",
    "judge_reply",
    "judged_responses",
]
