"""Record the model calls that an agent makes, by comparing each request with the session so far.

`calls` wraps a client's function. The `Tracker` holds the `Mirror`, this process's copy of the session, and
records the `ContextDiff` that makes its context equal the request. The `Guard` adds restated rules, and
`check` judges a tool call before it runs.
"""
