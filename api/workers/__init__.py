"""What `serve` keeps running beside HTTP.

Each module here has `run(wiring: Wiring, stop: threading.Event) -> None`. It gets its own thread, returns
soon after `stop` is set or when it has nothing to do at all, and is started again if it raises.
"""
