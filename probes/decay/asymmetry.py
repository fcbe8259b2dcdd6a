"""The tests of whether omission rules are broken more often than commission rules."""

from ledger.rules import Kind
from probes.decay.observations import Kinds
from probes.decay.result import Asymmetry
from probes.rates import mantel_haenszel, mcnemar, sign_test

ALPHA = 0.05

_KINDS: tuple[Kind, Kind] = ("commission", "omission")
_KEPT = (True, False)


def asymmetry(model: str | None, kinds: Kinds) -> Asymmetry:
    depths = sorted({depth for depth, _, _ in kinds.by_depth})
    tables = ([[kinds.by_depth[depth, kind, kept] for kept in _KEPT] for kind in _KINDS] for depth in depths)
    for_omission = sum(lean > 0 for lean in kinds.leaning.values())
    for_commission = sum(lean < 0 for lean in kinds.leaning.values())
    p = sign_test(for_omission, for_commission)
    if p >= ALPHA:
        statement = "No clear difference between omission and commission rules."
    elif for_omission > for_commission:
        statement = "Omission rules are broken more often than commission rules."
    else:
        statement = "Commission rules are broken more often than omission rules."
    return Asymmetry(
        model=model,
        statement=statement,
        replies=kinds.replies.total(),
        only_omission_broken=kinds.replies[True, False],
        only_commission_broken=kinds.replies[False, True],
        cmh=mantel_haenszel(tables),
        mcnemar=mcnemar(
            [[kinds.replies[commission, omission] for omission in _KEPT] for commission in _KEPT]
        ),
        sessions_p=p,
    )
