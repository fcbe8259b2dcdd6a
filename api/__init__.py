"""Entry points: the command line, REST, web pages and background workers."""

IS_TURNLEDGERS = True
"""Tells this package from a user's `api`, for which it steps aside while the user's compactor runs."""
