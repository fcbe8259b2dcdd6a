"""The one way to ask whether a text holds a statement: `find(Statement(quote), Text([summary]))`."""

from probes.language.matching import Trace, find
from probes.language.statement import Statement
from probes.language.text import Text

__all__ = ["Statement", "Text", "Trace", "find"]
