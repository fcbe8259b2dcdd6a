"""The `turnledger` command."""

import sys


def main() -> None:
    # Claude Code waits for its hook, which has no use for the other commands.
    if sys.argv[1:] == ["hook"] and sys.stdin and not sys.stdin.isatty():
        from api.hook.run import run_hook

        run_hook()
        return

    if sys.argv[1:2] == ["--save-transcript"]:  # The hook's background process.
        import runpy

        del sys.argv[1]
        runpy.run_module("api.hook.saver", run_name="__main__")
        return

    from api.cli.app import main as run

    run()
