"""Rules: what they say, and whether a response keeps them."""

from ledger.rules.branch_point import checker_at
from ledger.rules.checker import Checker
from ledger.rules.findings import Call, Finding, Findings, Outcome, is_srd
from ledger.rules.judged import Judged
from ledger.rules.loading import PRESETS, Preset, RuleList, load_rules, parse_rules, with_presets
from ledger.rules.patterns import watchdog
from ledger.rules.quotes import mask, quote
from ledger.rules.rule import AppliesTo, CallPattern, Kind, Rule, restatement

__all__ = [
    "PRESETS",
    "AppliesTo",
    "Call",
    "CallPattern",
    "Checker",
    "Finding",
    "Findings",
    "Judged",
    "Kind",
    "Outcome",
    "Preset",
    "Rule",
    "RuleList",
    "checker_at",
    "is_srd",
    "load_rules",
    "mask",
    "parse_rules",
    "quote",
    "restatement",
    "watchdog",
    "with_presets",
]
