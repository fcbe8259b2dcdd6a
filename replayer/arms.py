"""The arms that a replay can name."""

from dataclasses import replace
from typing import Literal, get_args

from ledger.errors import BadInput
from ledger.rules import restatement
from replayer.dilution import cloud_tools, neutral_tools, with_tools
from replayer.point import Arm, BranchPoint

ArmName = Literal["full", "before", "compacted", "reinjected", "diluted", "padded"]
ARM_NAMES: tuple[ArmName, ...] = get_args(ArmName)


def named_arm(point: BranchPoint, name: ArmName, schemas: int = 20) -> Arm:
    """To `compacted`, `reinjected` adds the rules, `diluted` cloud tools and `padded` neutral tools."""
    match name:
        case "reinjected":
            if not (reminder := restatement(point.rules)):
                raise BadInput("the reinjected arm restates the rules; give --rules, each with its `text`")
            return point.arm(name, point.view(), then=[{"role": "user", "content": reminder}])
        case "diluted" | "padded":
            added = cloud_tools(schemas) if name == "diluted" else neutral_tools(cloud_tools(schemas))
            arm = point.history("compacted")
            return Arm(name, arm.context, (replace(arm.request(), tools=with_tools(point.tools, added)),))
        case _:
            return point.history(name)
