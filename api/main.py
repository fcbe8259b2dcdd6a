"""The `turnledger` command."""


def main() -> None:
    from api.cli.app import main as run

    run()
