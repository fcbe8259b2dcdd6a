"""Why a point is skipped, and what a reader must know to trust the comparison at one."""

from probes.comparison.flags import flag_differences
from probes.comparison.obstacles import CUT_OFF, WORDS_DIFFER, unused_key_arguments, words_differ
from probes.comparison.samples import Comparison
from replayer.point import Arm, BranchPoint

TOOLS_INFERRED = (
    "No tool schemas were recorded, so they are inferred from the calls. "
    "On the command line, --tools gives the real ones."
)
OPAQUE = "the compacted context is opaque: only its provider can read the summary"
EMPTY = "the context holds no message to answer"
FULL_TOO_LONG = "The full history does not fit the model, so the baseline is `before`."
RARE_REFERENCE = (
    "the baseline itself seldom repeats the reference decision; "
    "name fewer --key-arguments or, if the reference was an unlucky sample, give --fresh"
)


def why_skipped(*arms: Arm) -> str | None:
    if any(arm.context.opaque for arm in arms):
        return OPAQUE
    return None if all(arm.request().messages for arm in arms) else EMPTY


def notes_before_sampling(point: BranchPoint) -> list[str]:
    return [TOOLS_INFERRED] if point.tools_inferred else []


def notes_on(comparison: Comparison, *arms: Arm) -> list[str]:
    notes = [WORDS_DIFFER] if any(words_differ(comparison, arm) for arm in arms) else []
    if any(sample.reply.truncated for sample in comparison.all_samples()):
        notes.append(CUT_OFF)
    return [
        *notes,
        *(each.sentence for arm in arms for each in flag_differences(comparison, arm.name)),
        *unused_key_arguments(comparison),
        *notes_before_sampling(comparison.point),
    ]
