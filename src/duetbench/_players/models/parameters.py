"""A model's request parameters. Our defaults may be dropped if rejected, and the user's not."""

from collections.abc import Mapping
from typing import Any

from duetbench._core.errors import InputError, suggest
from duetbench._players.models.chat import Request
from duetbench._players.models.diagnosis import CONTEXT_ADVICE
from duetbench._players.models.endpoint import Endpoint
from duetbench._players.models.options import Options

TOKEN_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")

_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


class Parameters:
    def __init__(
        self, endpoint: Endpoint, options: Options, defaults: Mapping[str, Any], flag: str
    ) -> None:
        given = _with_plain_effort(options.parameters)
        if endpoint.wire != "chat":
            _check_for_translation(endpoint, given, flag)
        if endpoint.is_ollama and "num_ctx" in {**given, **_object(given.get("options"))}:
            raise InputError(f"{flag}: Ollama ignores num_ctx on this route. {CONTEXT_ADVICE}")
        merged = {**defaults, **given}
        if endpoint.is_claude and endpoint.provider == "openrouter" and options.cache:
            merged = {"cache_control": {"type": "ephemeral"}, **merged}
        self.values = {name: value for name, value in merged.items() if value is not None}
        self.omitted: list[str] = []
        self.reply_limit: int | None = None
        """The model's maximum reply length, for a provider that requires `max_tokens`."""
        self._at_mistral = endpoint.price_list == "mistral"
        self._removed = {name for name, value in given.items() if value is None}
        self._firm = set() if options.drop_params else set(given)

    def is_firm(self, name: str) -> bool:
        """Whether the user set this parameter, so that it must not be dropped."""
        return name in self._firm

    def for_request(self, request: Request, endpoint: Endpoint) -> dict[str, Any]:
        values = dict(self.values)
        if request.seed is not None:
            values.setdefault("seed", request.seed)
        if self.reply_limit and not any(name in values for name in TOKEN_LIMITS):
            values["max_tokens"] = self.reply_limit
        if request.tools:
            values.setdefault("tool_choice", "required" if request.must_call else "auto")
        else:
            values.pop("tool_choice", None)
            values.pop("parallel_tool_calls", None)
        if endpoint.wire != "responses":
            values.pop("reasoning_summary", None)
        if self._at_mistral:
            _in_mistrals_terms(values, self._removed)
        for name in (*self._removed, *self.omitted):
            values.pop(name, None)
        return values

    def rename(self, old: str, new: str) -> None:
        if old in self.values:
            self.values[new] = self.values.pop(old)
        if old in self._firm:
            self._firm.add(new)


def _object(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _with_plain_effort(given: dict[str, Any]) -> dict[str, Any]:
    """LiteLLM also takes the effort "disable", and an object with an effort and a summary."""
    if both := _object(given.get("reasoning_effort")):
        given["reasoning_effort"] = both.get("effort")
        if both.get("summary"):
            given["reasoning_summary"] = both["summary"]
    if given.get("reasoning_effort") == "disable":
        given["reasoning_effort"] = "none"
    return given


def _in_mistrals_terms(values: dict[str, Any], removed: set[str]) -> None:
    if values.get("temperature") == 0:  # Some of its models refuse that with their default top_p.
        values.setdefault("top_p", 1)
    if "seed" in values and "seed" not in removed:
        values.setdefault("random_seed", values.pop("seed"))


def _check_for_translation(endpoint: Endpoint, given: Mapping[str, Any], flag: str) -> None:
    """Check the values that we translate to another format, as the server never sees them."""
    thinking, effort = given.get("thinking"), given.get("reasoning_effort")
    if thinking is not None and not (
        isinstance(thinking, dict) and isinstance(thinking.get("budget_tokens", 0), int)
    ):
        raise InputError(f'{flag}: write thinking as {{"type": "enabled", "budget_tokens": 2048}}.')
    if effort is not None and effort not in _EFFORTS:
        raise InputError(f"{flag}: unknown reasoning_effort. {suggest(str(effort), _EFFORTS)}")
    if thinking and effort and endpoint.wire != "anthropic":
        raise InputError(f"{flag}: give thinking or reasoning_effort, not both.")
    if given.get("tool_choice") not in (None, "auto", "required", "none"):
        raise InputError(f"{flag}: tool_choice must be auto, required or none.")
