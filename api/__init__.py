"""Entry points: the command line, REST, web pages and background workers."""

IS_TURNLEDGERS = True
"""Marks this package, which is taken out of `sys.modules` while a user's compactor imports its own `api`."""
