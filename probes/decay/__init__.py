"""How compliance with rules falls as sessions grow, and how long a session is safe."""

from ledger.rules.decay import Unit
from probes.decay.observations import Observations
from probes.decay.result import DecayReport, RuleDecay
from probes.decay.run import decay, summarise

__all__ = ["DecayReport", "Observations", "RuleDecay", "Unit", "decay", "summarise"]
