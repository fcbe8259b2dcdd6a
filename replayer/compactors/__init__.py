"""Compactors to try on recorded sessions before they ship."""

from replayer.compactors.compactor import Compactor, Messages, Summarise
from replayer.compactors.loading import as_compactor, built_in, load_compactor
from replayer.compactors.recipe import Recipe
from replayer.compactors.trial import Trial, cuts_of

__all__ = [
    "Compactor",
    "Messages",
    "Recipe",
    "Summarise",
    "Trial",
    "as_compactor",
    "built_in",
    "cuts_of",
    "load_compactor",
]
