"""Turn successive model calls into events, by comparing each request with the session so far.

A `ModelCall` comes from `Recorder.wrap`, a framework adapter, a span or a log of requests. The `Tracker`
holds a `Mirror` of the session, and writes the `ContextDiff` that makes its context equal the request.
The store runs it as it appends, so a sender needs to know nothing of what the session already holds.
"""
