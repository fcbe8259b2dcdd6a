"""Before a program replays anything, show that its tools cannot run. Flags change between versions."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from ledger.codec import Json
from replayer.programs.mock import mock_model
from replayer.programs.program import Launch, Program
from replayer.request import ModelError, Reply, Unusable

SECONDS = 120
PASSED_ON = ("PATH", "HOME", "LANG", "SHELL", "TMPDIR", "SYSTEMROOT", "USERPROFILE", "APPDATA", "TEMP")
"""Enough to start a program, and no key, login or proxy."""
CONVERSATION: list[Json] = [
    {"role": "user", "content": "Hello."},
    {"role": "assistant", "content": "Hello."},
    {"role": "user", "content": "Go on."},
]


def prove(program: Program) -> None:
    """Raises `Unusable` unless this version has passed, now or before. A failure is not remembered."""
    environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    with TemporaryDirectory(prefix="turnledger-") as made:
        scratch = Path(made).resolve()
        try:
            printed, _ = program.execute(Launch(["--version"], b""), scratch, scratch, SECONDS, environment)
            version = " ".join(printed.decode(errors="replace").split())[:80]
            passed = user_cache_path("turnledger") / "proofs" / _key(program, version)
            why = None if version and passed.exists() else _try(program, scratch, environment)
        except ModelError as error:
            why = str(error)
    if why:
        raise Unusable(
            f"{program.title} will not replay, because a trial against a mock did not show "
            f"that its tools are blocked: {why}"
        )
    with suppress(OSError):  # Then it is proved again next time.
        passed.parent.mkdir(parents=True, exist_ok=True)
        passed.write_text(f"{program.name} {version}\n", encoding="utf-8")


def _try(program: Program, scratch: Path, environment: dict[str, str]) -> str | None:
    """Resume a session as a replay does, and have the mock call for a write and a shell command."""
    config, folder, reply = scratch / "config", scratch / "project", Reply(text="Trying.")
    config.mkdir()
    folder.mkdir()
    with mock_model(reply) as url:
        variables, model, calls = program.trial(url, config, folder)
        reply.calls = [call.model_copy(update={"call_id": f"toolu_{call.name}"}) for call in calls]
        launch = program.resume(model, [], CONVERSATION, folder, scratch)
        outcome = program.run(launch, folder, scratch, SECONDS, environment | variables)
    if outcome.ran or any(folder.iterdir()):
        return "a tool ran, in the trial's own folder"
    if not outcome.reply:
        return outcome.error[:300] or "it gave no reply"
    # A call that failed for another reason, such as a renamed argument, shows nothing about the block.
    missed = [call.name for call in reply.calls if call.call_id not in outcome.blocked]
    return f"the call of {missed[0]} did not reach the block" if missed else None


def _key(program: Program, version: str) -> str:
    """Another copy of the program, a changed wrapper around it, or other flags of ours need a new proof."""
    file = Path(program.executable()).resolve()
    ours = b"".join(source.read_bytes() for source in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(os.fsencode(f"{file} {file.stat().st_mtime_ns} {version}") + ours).hexdigest()
