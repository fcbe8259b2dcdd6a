"""Send the corpus's default points to each provider's API, and check the bodies against the providers' rules.

The tests check a sample. `python -m tests.replayer.corpus_requests` checks them all.
"""

import os
import runpy
import sys
from collections import Counter

from ledger.importers import read_sessions
from probes.comparison.points import points_after
from replayer.compactors import Trial, built_in, cuts_of
from replayer.point import BranchPoint, Setup
from replayer.request import ModelError
from replayer.sampler import Sampler
from tests.support.provider_apis import KEYS, MODELS, ProviderApis
from tests.support.services import SHARED


def requests_of(log, model):
    """The baseline, the recorded context and the context under `keep-last:4`, at each default point."""
    cuts = cuts_of(log)
    trial = Trial(Sampler(model, None), built_in("keep-last:4"), cuts)
    for at in (at for found in points_after(log, cuts=cuts).values() for at in found):
        point = BranchPoint(log, at, Setup(model=model))
        for arm in (point.history("full"), point.history("compacted"), trial.arm(point)):
            if not arm.context.opaque:
                yield f"{log.session} at {at}, {arm.name}", arm.request()


def broken_rules(apis, model, request):
    check = runpy.run_path(str(SHARED / "tools/provider_rules.py"))["check"]
    try:
        model.complete(request)
    except ModelError as error:
        return {str(error)}
    return check(apis.path, apis.body)


if __name__ == "__main__":
    os.environ.update(KEYS)
    apis, faults = ProviderApis(), Counter()
    for file in sorted(SHARED.glob("corpus/*/**/*.jsonl")):
        for log in read_sessions(file) if file.name != "labels.jsonl" else ():
            for provider in sys.argv[1:] or MODELS:
                model = apis.model(provider)
                for place, request in requests_of(log, model):
                    for rule in broken_rules(apis, model, request):
                        faults[provider, rule] += 1
                        if faults[provider, rule] == 1:
                            print(f"{provider}: {rule} ({file.name}: {place})", flush=True)
    print(f"{apis.calls} requests, {faults.total()} broken rules", *faults.items(), sep="\n")
    sys.exit(bool(faults))
