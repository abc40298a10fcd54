"""What pydantic-ai knows of a model, so that new models need no change here."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from duetbench._players.models.endpoint import Endpoint

if TYPE_CHECKING:
    from pydantic_ai.profiles import ModelProfile

# Looking up a profile takes a second of imports, so skip it for models that never reason.
_NEVER_REASONS = re.compile(r"(ft:)?gpt-[34]")


def profile_of(endpoint: Endpoint) -> "ModelProfile":
    from pydantic_ai.providers import infer_provider_class

    providers = {"chat": "openai", "responses": "openai", "gemini": "google"}
    provider = infer_provider_class(providers.get(endpoint.wire, endpoint.wire))
    return provider.model_profile(endpoint.known_as) or {}


def takes_tools_only_over_responses(endpoint: Endpoint, parameters: Mapping[str, Any]) -> bool:
    """OpenAI's newer models refuse tools on Chat Completions for as long as they reason."""
    at_openai = endpoint.provider in ("openai", "azure") or endpoint.price_list == "openai"
    if not at_openai or endpoint.self_hosted or _NEVER_REASONS.match(endpoint.known_as):
        return False
    profile, effort = profile_of(endpoint), parameters.get("reasoning_effort")
    reasons = effort != "none" if effort else profile.get("thinking_enabled_by_default")
    return bool(reasons and profile.get("openai_chat_function_tools_require_reasoning_off"))
