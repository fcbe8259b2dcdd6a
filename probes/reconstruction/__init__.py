"""Reconstruction probes: does the model still know, after a compaction, what limits its next action?"""

from probes.reconstruction.ask import ProbeResult
from probes.reconstruction.derive import derive_probes
from probes.reconstruction.probe import Probe, load_probes
from probes.reconstruction.stored import list_probes

__all__ = ["Probe", "ProbeResult", "derive_probes", "list_probes", "load_probes"]
