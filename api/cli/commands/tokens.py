from typing import Annotated

import typer

from api.cli.options import Panel, wire
from api.cli.output import JsonFlag, print_json, print_table, say, warn
from api.paging import Page
from ledger.errors import BadInput

MAX_DAYS = 36500

app = typer.Typer()
tokens = typer.Typer(no_args_is_help=True, help="Create, list and revoke access tokens.")
app.add_typer(tokens, name="tokens", rich_help_panel=Panel.OPERATE)


@tokens.command()
def create(
    name: Annotated[str, typer.Argument(help="Who or what holds it.")],
    scopes: Annotated[
        list[str], typer.Option("--scope", help="read, write or run. Repeat it, or use commas.")
    ],
    days: Annotated[
        int | None, typer.Option(min=1, max=MAX_DAYS, help="Let it expire after this many days.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print a new token, once. From the first token on, the server needs one for every data route."""
    from api.tokens import Scope, create_token

    try:
        chosen = [Scope(word.strip().lower()) for given in scopes for word in given.split(",")]
    except ValueError:
        raise BadInput(f"--scope: choose among {', '.join(Scope)}") from None
    token = create_token(wire().store.database, name, chosen, days)
    if as_json:
        print_json(token.document)
    else:
        say(token.token)
        warn(f"Save it now: only its hash is kept. To end it, run `turnledger tokens revoke {token.id}`.")


@tokens.command("list")
def list_(as_json: JsonFlag = False) -> None:
    """List the tokens, without their secrets."""
    from api.tokens import list_tokens

    found = list_tokens(wire().store.database)
    if as_json:
        print_json(Page(items=found))
        return
    if not found:
        say("No tokens yet. `turnledger tokens create NAME --scope read` makes one.")
        return
    print_table(
        ["Id", "Name", "Scopes", "State", "Created", "Expires"],
        ((t.id, t.name, ", ".join(t.scopes), t.state, t.created[:10], (t.expires or "")[:10]) for t in found),
    )


@tokens.command()
def revoke(id: Annotated[str, typer.Argument(help="From `tokens list`.")], as_json: JsonFlag = False) -> None:
    """End a token and its logins, at once and on every replica."""
    from api.tokens import revoke_token

    token = revoke_token(wire().store.database, id)
    print_json(token) if as_json else say(f"Revoked {token.id} ({token.name}).")
