from api.cli.output import say
from api.cli.views.probes import show_probes
from api.cli.views.usage import show_usage
from probes.reconstruction.run import Generated


def show(generated: Generated) -> None:
    if generated.items:
        show_probes(generated.items)
    else:
        hint = "" if generated.model else " They come from orders, decisions and approvals, or from --model."
        say(f"Found no probes.{hint}")
    if generated.dropped:
        say(f"Dropped {generated.dropped} of the model's: they misquote, or give the answer away.")
    if generated.model:
        show_usage(generated)
