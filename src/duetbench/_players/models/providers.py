"""The providers we know: their wire formats, addresses and environment variables."""

import re
from dataclasses import dataclass
from typing import Literal

Wire = Literal["chat", "responses", "anthropic", "gemini", "bedrock"]


@dataclass(frozen=True, slots=True)
class Provider:
    url: str | None
    key_variables: tuple[str, ...] = ()
    url_variables: tuple[str, ...] = ()
    price_list: str | None = None
    """The provider's id in genai-prices."""
    wire: Wire = "chat"
    self_hosted: bool = False


def _compatible(url: str, prefixes: str, price_list: str) -> Provider:
    """`prefixes` start the names of its variables. Those after the first are LiteLLM's."""
    keys = tuple(f"{prefix}_API_KEY" for prefix in prefixes.split())
    urls = tuple(f"{prefix}_API_BASE" for prefix in prefixes.split())
    return Provider(url, keys, urls, price_list)


_OPENAI = ("https://api.openai.com/v1", ("OPENAI_API_KEY",), ("OPENAI_BASE_URL", "OPENAI_API_BASE"))
_AZURE = (
    None,
    ("AZURE_API_KEY", "AZURE_OPENAI_API_KEY"),
    ("AZURE_API_BASE", "AZURE_OPENAI_ENDPOINT"),
)

PROVIDERS = {
    "openai": Provider(*_OPENAI, "openai"),
    "anthropic": Provider(
        "https://api.anthropic.com",
        ("ANTHROPIC_API_KEY",),
        ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"),
        "anthropic",
        "anthropic",
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        ("GEMINI_API_BASE", "GOOGLE_GEMINI_BASE_URL"),
        "google",
        "gemini",
    ),
    "azure": Provider(*_AZURE, "azure"),
    "bedrock": Provider(
        None,
        ("AWS_BEARER_TOKEN_BEDROCK",),
        ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_BEDROCK_RUNTIME_ENDPOINT"),
        "aws",
        "bedrock",
    ),
    "vertex": Provider(None, (), ("VERTEXAI_API_BASE",), "google", "gemini"),
    "openrouter": _compatible("https://openrouter.ai/api/v1", "OPENROUTER", "openrouter"),
    "ollama": Provider(
        "http://localhost:11434/v1", ("OLLAMA_API_KEY",), ("OLLAMA_API_BASE",), self_hosted=True
    ),
    "vllm": Provider(
        "http://localhost:8000/v1",
        ("HOSTED_VLLM_API_KEY", "VLLM_API_KEY"),
        ("HOSTED_VLLM_API_BASE", "VLLM_API_BASE"),
        self_hosted=True,
    ),
    "openai-responses": Provider(*_OPENAI, "openai", "responses"),
    "azure-responses": Provider(*_AZURE, "azure", "responses"),
    "cerebras": _compatible("https://api.cerebras.ai/v1", "CEREBRAS", "cerebras"),
    "deepseek": _compatible("https://api.deepseek.com", "DEEPSEEK", "deepseek"),
    "fireworks": _compatible(
        "https://api.fireworks.ai/inference/v1", "FIREWORKS FIREWORKS_AI FIREWORKSAI", "fireworks"
    ),
    "groq": _compatible("https://api.groq.com/openai/v1", "GROQ", "groq"),
    "mistral": _compatible("https://api.mistral.ai/v1", "MISTRAL", "mistral"),
    "moonshot": _compatible("https://api.moonshot.ai/v1", "MOONSHOT", "moonshotai"),
    "together": _compatible(
        "https://api.together.xyz/v1", "TOGETHER TOGETHER_AI TOGETHERAI", "together"
    ),
    "xai": _compatible("https://api.x.ai/v1", "XAI", "x-ai"),
}

_OTHER_SPELLINGS = {
    "openai/responses": "openai-responses",
    "azure/responses": "azure-responses",
    "bedrock/converse": "bedrock",
    "vertex_ai": "vertex",
    "hosted_vllm": "vllm",
    "ollama_chat": "ollama",
    "together_ai": "together",
    "fireworks_ai": "fireworks",
    "google": "gemini",
}
_BARE_NAMES = {
    "openai": r"gpt-|chatgpt-|o\d(-|$)|ft:",
    "anthropic": r"claude-",
    "gemini": r"gemini-",
}


def split_spec(spec: str) -> tuple[str, str] | None:
    """The provider and model that `spec` names, if it starts with a provider we know."""
    for prefix in (*_OTHER_SPELLINGS, *PROVIDERS):
        if spec == prefix or spec.startswith(f"{prefix}/"):
            return _OTHER_SPELLINGS.get(prefix, prefix), spec[len(prefix) + 1 :]
    return None


def maker_of(model: str) -> str | None:
    """The provider that a well-known model name implies."""
    return next((name for name, start in _BARE_NAMES.items() if re.match(start, model)), None)
