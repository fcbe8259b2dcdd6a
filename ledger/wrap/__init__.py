"""The part of recording model calls that runs inside an agent.

`calls` wraps a client's function, and the `CallSender` sends each request and reply to the ledger. Only the
`Guard`, which restates rules, and `check`, which judges a tool call, need a `SessionCopy`.
"""
