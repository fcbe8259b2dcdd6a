"""What is known of the model that a request goes to, from its name and litellm's table."""

import logging
import os
import re
import threading
import warnings
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from ledger.codec import Json

_importing = threading.Lock()


@cache
def load_litellm() -> Any:
    # Without these, importing litellm contacts hosts that the user never configured.
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] = "True"
    # In its default mode it loads the nearest .env file, which could name an endpoint.
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    # Pydantic remarks on litellm's own types, which a user can do nothing about.
    warnings.filterwarnings("ignore", r"Pydantic serializer warnings|.*`ReadOnly` qualifier", UserWarning)
    with _importing:
        import litellm

    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return litellm


@dataclass(frozen=True)
class Target:
    name: str
    api_base: str | None = None

    @cached_property
    def facts(self) -> Json:
        """Its row in litellm's table. litellm's own look-up asks some providers over the network."""
        name = re.sub(r"/(responses|converse)/", "/", self.name)
        known = load_litellm().model_cost
        facts: Json = known.get(name) or known.get(name.partition("/")[2]) or {}
        return facts

    @property
    def provider(self) -> str:
        prefix, slash, _ = self.name.partition("/")
        return prefix if slash else self.facts.get("litellm_provider", "").partition("_")[0]

    @property
    def has_provider(self) -> bool:
        return bool(self.facts) or self.provider in load_litellm().provider_list

    @property
    def speaks_openai(self) -> bool:
        """OpenAI itself, or any server with its API."""
        return self.provider in ("openai", "azure")

    @property
    def is_openai(self) -> bool:
        known = self.speaks_openai and self.facts.get("litellm_provider") in ("openai", "azure")
        return known or self.uses_responses

    @property
    def is_claude(self) -> bool:
        """Through an API that takes Anthropic's own blocks and parameters."""
        hosted = "claude" in self.name and self.provider in ("bedrock", "vertex_ai", "vertex", "azure_ai")
        return self.provider == "anthropic" or hosted

    @property
    def needs_cache_marks(self) -> bool:
        return self.is_claude or "claude" in self.name

    @property
    def uses_responses(self) -> bool:
        """OpenAI's Responses API, and not its chat API."""
        return self.speaks_openai and ("/responses/" in self.name or self.facts.get("mode") == "responses")

    def over_responses(self) -> "Target":
        name = f"{self.provider}/responses/{self.name.removeprefix(f'{self.provider}/')}"
        return self if self.uses_responses else Target(name, self.api_base)

    def rate(self, kind: str, input_tokens: int) -> float | None:
        """Dollars for one token, such as `input_cost_per_token`. A long request may cost more for each."""
        tiers = [(0, self.facts.get(kind))]
        for name, rate in self.facts.items():
            if name.startswith(kind) and (tier := re.fullmatch(rf"{kind}_above_(\d+)k_tokens", name)):
                tiers.append((int(tier[1]) * 1000, rate))
        found: float | None = max(each for each in tiers if each[0] < max(input_tokens, 1))[1]
        return found
