"""Each module here has a Typer `app`. Heavy imports go inside the commands, to keep start-up quick."""
