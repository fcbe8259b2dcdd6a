"""Every analysis, by its command. They are named and not imported, so that a command loads only its own."""

COMMANDS = {
    "audit": "probes.audit.run:AUDIT",
    "check": "probes.check.run:CHECK",
    "decay": "probes.decay.run:DECAY",
    "experiment": "probes.experiment.run:EXPERIMENT",
    "explain": "probes.explain.run:EXPLAIN",
    "gate": "probes.gate.run:GATE",
    "probes generate": "probes.reconstruction.run:GENERATE",
    "probes run": "probes.reconstruction.run:RUN",
    "repeats": "probes.repeats.run:REPEATS",
    "replay": "probes.replay.run:REPLAY",
}
