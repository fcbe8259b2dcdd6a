"""One module for each command, named for it, with a Typer `app`.

Heavy imports go inside the commands, to keep start-up quick.
"""
