"""What a reply decides, and how two decisions differ."""

from replayer.decisions.calls import Key, KeyArguments, ParsedCall
from replayer.decisions.decision import Axis, Change, Decision, changes
from replayer.decisions.lookups import is_lookup
from replayer.decisions.past import Past

__all__ = ["Axis", "Change", "Decision", "Key", "KeyArguments", "ParsedCall", "Past", "changes", "is_lookup"]
