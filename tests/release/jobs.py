"""One request for each kind of job, and a model that can answer them all."""

from tests.support.model import seen
from tests.support.sessions import AT, forgetful

RULES = [{"id": "no-redis", "kind": "omission", "text": "No Redis.", "call": {"arguments": "redis"}}]
REQUESTS = {
    "/v1/audits": {"session": "s"},
    "/v1/checks": {"sessions": ["s"], "rules": RULES, "presets": ["security"]},
    "/v1/decay": {"all": True, "rules": RULES, "threshold": 0.6},
    "/v1/experiments": {"trials": 1, "depths": [2], "schemas": 1, "lead": 1},
    "/v1/explanations": {"session": "s", "at": AT, "rules": RULES},
    "/v1/gates": {"sessions": ["s"], "compactors": ["recorded", "keep-last:1"], "samples": 4},
    "/v1/probes": {"session": "s"},
    "/v1/probes/runs": {"session": "s", "samples": 1},
    "/v1/replays": {"session": "s", "at": AT, "samples": 6, "arms": "full,compacted", "rules": RULES},
}


def script(request):
    if "You maintain s." in seen(request) and request.get("tools"):
        return forgetful(request)
    return '{"items": [], "probes": [], "answer": "Redis"}'
