"""The keys of `--ROLE-args`."""

import json
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from duetbench._core.errors import InputError

Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]

_NUMBERS = ("temperature", "top_p", "top_k", "max_tokens", "max_completion_tokens", "seed")
_OFTEN_SET = ("temperature", "max_tokens", "max_completion_tokens", "reasoning_effort")
_SET_BY_US = ("model", "messages", "tools", "stream")


def _spelt(*names: str, **constraints: Any) -> Any:
    return Field(validation_alias=AliasChoices(*names), **constraints)


class Prices(BaseModel):
    """Dollars per million tokens."""

    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)

    input: Price
    output: Price
    cached: Price | None = None


class Options(BaseModel):
    """The arguments for our client. Each alias after the first is LiteLLM's, which tau2 uses."""

    model_config = ConfigDict(extra="allow", strict=True, defer_build=True)

    prices: Prices | None = None
    return_reasoning: bool = True
    cache: bool = True
    drop_params: bool = False
    retries: int = _spelt("retries", "num_retries", "max_retries", default=6, ge=0)
    timeout: float | None = _spelt("request_timeout", "timeout", default=None, gt=0)
    headers: dict[str, str] = _spelt("headers", "extra_headers", default={}, repr=False)
    extra_body: dict[str, Any] = {}
    api_key: str | None = Field(default=None, repr=False)
    api_key_env: str | None = None
    api_base: str | None = _spelt("api_base", "base_url", default=None, repr=False)
    api_version: str | None = None
    base_model: str | None = None
    custom_llm_provider: str | None = None
    machine_credentials: bool = False
    aws_region_name: str | None = None
    aws_profile_name: str | None = None
    aws_access_key_id: str | None = Field(default=None, repr=False)
    aws_secret_access_key: str | None = Field(default=None, repr=False)
    aws_session_token: str | None = Field(default=None, repr=False)
    vertex_project: str | None = None
    vertex_location: str | None = None
    vertex_credentials: str | None = Field(default=None, repr=False)

    @property
    def parameters(self) -> dict[str, Any]:
        """Everything else, which is meant for the request body. None removes a default."""
        return {**(self.model_extra or {}), **self.extra_body}


_SPELLINGS = [
    [str(choice) for choice in field.validation_alias.choices]
    if isinstance(field.validation_alias, AliasChoices)
    else [name]
    for name, field in Options.model_fields.items()
]
_KEYS = [key for keys in _SPELLINGS for key in keys]


def likely_typos(options: Options, flag: str) -> Iterator[str]:
    """Warn of likely typos. Servers often ignore unknown parameters, but we cannot list theirs."""
    for name in options.model_extra or ():
        close = get_close_matches(name, [*_KEYS, *_OFTEN_SET], n=1, cutoff=0.82)
        if close and close != [name]:
            yield f"{flag}: {name} goes to the server as it is. Did you mean {close[0]!r}?"


def read_options(args: Mapping[str, Any], flag: str) -> Options:
    """Check a model's arguments. No message repeats a value, since any could be a secret."""
    if not isinstance(args, Mapping):
        raise InputError(f'{flag} must be a JSON object, such as {{"temperature": 0.7}}.')
    given = {name: value for name, value in args.items() if value is not None or name not in _KEYS}
    for names in _SPELLINGS:
        if len(repeated := [name for name in names if name in given]) > 1:
            raise InputError(f"{flag}: {' and '.join(repeated)} mean the same. Keep one.")
    try:
        options = Options.model_validate(given)
    except ValidationError as problem:
        first = problem.errors()[0]
        where = ".".join(map(str, first["loc"]))
        hint = ' Write {"input": 2, "output": 8, "cached": 0.5}.' if "prices" in where else ""
        reason = "Input should be an object" if first["type"] == "model_type" else first["msg"]
        raise InputError(f"{flag}: {where}: {reason}.{hint}") from None
    for name, value in options.parameters.items():
        _check_parameter(name, value, flag)
    for name, value in options.headers.items():
        if not (fits_a_header(value) and name.replace("-", "_").isidentifier() and name.isascii()):
            raise InputError(f"{flag}: header names and values must be one line of ASCII text.")
    return options


def fits_a_header(text: str) -> bool:
    return text.isascii() and text.isprintable()


def _check_parameter(name: str, value: Any, flag: str) -> None:
    if name in _SET_BY_US and value is not None and (name, value) != ("stream", False):
        raise InputError(f"{flag}: {name} is set by duetbench. Remove it.")
    if name in _NUMBERS and value is not None and type(value) not in (int, float):
        raise InputError(f"{flag}: {name} must be a number.")
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        raise InputError(f"{flag}: {name} must be plain JSON.") from None
