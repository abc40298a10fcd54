"""From `--agent`, its URL and its arguments to the address to connect to, and the key."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from yarl import URL

from duetbench._core.errors import InputError, explain, suggest
from duetbench._players.models.endpoint import Endpoint, find_endpoint, proxy_for, with_path
from duetbench._players.models.options import Options, read_options
from duetbench._players.models.providers import PROVIDERS
from duetbench._system.secrets import public_settings
from duetbench._voice.realtime.costs import AudioPrices, listed_prices
from duetbench._voice.realtime.gemini import GeminiSession
from duetbench._voice.realtime.openai import OpenAiSession
from duetbench._voice.realtime.session import Json, Session, at

_VENDORS: dict[str, tuple[str, type[Session]]] = {
    "openai-realtime": ("openai", OpenAiSession),
    "gemini-live": ("gemini", GeminiSession),
}
_FLAG = "--agent-args"


class Arguments(BaseModel):
    """docs/voice-realtime.md describes each."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)

    voice: str | None = None
    session: dict[str, Any] = Field(default={}, repr=False)
    prices: AudioPrices | None = None
    retries: int = Field(default=6, ge=0)
    timeout: float = Field(default=40, gt=0)
    api_key: str | None = Field(default=None, repr=False)
    api_key_env: str | None = None
    headers: dict[str, str] = Field(default={}, repr=False)


@dataclass(frozen=True)
class Target:
    protocol: type[Session]
    endpoint: Endpoint
    arguments: Arguments
    settings: Json = field(repr=False)
    url: URL = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    proxy: str | None = field(repr=False)
    description: Json
    """For `run.json`."""

    @cached_property
    def prices(self) -> AudioPrices | None:
        """A vendor's price list says nothing of what another server charges."""
        if self.arguments.prices or not self.endpoint.price_list:
            return self.arguments.prices
        return listed_prices(self.endpoint.price_list, self.endpoint.model.removeprefix("models/"))


def find_target(
    spec: str, url: str | None, args: Mapping[str, Any], env: Mapping[str, str]
) -> Target:
    vendor, _, model = spec.strip().partition("/")
    provider, protocol = _VENDORS[vendor]
    if not model:
        raise InputError(f"--agent names no model. Write {vendor}/MODEL.")
    arguments = _read(args)
    settings = _settings(protocol, arguments)
    signing = read_options(
        arguments.model_dump(include={"api_key", "api_key_env", "headers"}), _FLAG
    )
    # A WebSocket opens as an HTTP request, which is how keys and proxies are looked up.
    address = None if url is None else re.sub(r"(?i)^ws(s?)://", r"http\1://", url.strip())
    endpoint = _endpoint(provider, model, address, signing, env)
    address = with_path(address or endpoint.url or "", protocol.PATH)
    try:
        full = URL(address).update_query(protocol.query(model))
    except ValueError:
        raise InputError("--agent-url is not a valid URL. Write ws://HOST:PORT/v1.") from None

    proxy = proxy_for(endpoint, env)
    described = {"model": model, "url": re.sub("^http", "ws", address), "session": settings}
    description = public_settings(
        described | ({"headers": signing.headers} if signing.headers else {})
    )
    headers = (protocol.credentials(endpoint.key) if endpoint.key else {}) | signing.headers
    return Target(protocol, endpoint, arguments, settings, full, headers, proxy, description)


def _read(args: Mapping[str, Any]) -> Arguments:
    for name in args:
        if name not in Arguments.model_fields:
            raise InputError(
                f"{_FLAG} has no setting {name!r} for a voice agent. "
                f'{suggest(str(name), Arguments.model_fields)} The vendor\'s own go in "session".'
            )
    try:
        return Arguments.model_validate({k: v for k, v in args.items() if v is not None})
    except ValidationError as error:
        raise InputError(f"{_FLAG}: {explain(error)}") from None


def _settings(protocol: type[Session], arguments: Arguments) -> Json:
    try:
        given = json.loads(json.dumps(arguments.session, allow_nan=False))
    except (TypeError, ValueError):
        raise InputError(f"{_FLAG}: session must be plain JSON.") from None
    ours, settings = protocol.settings(None, {}), protocol.settings(arguments.voice, given)
    for path in protocol.FIXED:
        if at(settings, path) != at(ours, path):
            raise InputError(f"{_FLAG}: session.{path} is set by duetbench. Leave it as it is.")
    return settings


def _endpoint(
    name: str, model: str, address: str | None, signing: Options, env: Mapping[str, str]
) -> Endpoint:
    """The vendor's key is used only for the vendor's own host, over TLS."""
    provider = PROVIDERS[name]
    if address is not None:
        own = find_endpoint(model, "agent", address, signing, env)
        if own.key or _origin(address) != _origin(provider.url):
            return own
    for variable in provider.url_variables if address is None else ():
        # The key that goes with it may be a gateway's, which is not for the vendor either.
        if env.get(variable, "").strip() and _origin(env[variable]) != _origin(provider.url):
            raise InputError(
                f"{variable} is set, but a voice agent does not follow it. "
                f"Name the server with --agent-url. The vendor's is {provider.url}."
            )
    direct = {key: value for key, value in env.items() if key not in provider.url_variables}
    return find_endpoint(f"{name}/{model}", "agent", None, signing, direct)


def _origin(url: str | None) -> tuple[str, str] | None:
    try:
        parts = urlsplit((url or "").strip())
    except ValueError:
        return None
    return parts.scheme, parts.netloc.lower().removesuffix(":443")
