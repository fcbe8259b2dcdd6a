"""The user's own coding agent as the model: with no tools as a judge, or resuming one of its sessions."""


def names_program(model: str) -> bool:
    return model.partition("/")[0] in ("claude-code", "pi")
