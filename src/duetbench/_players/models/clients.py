"""Builds pydantic-ai models on vendor clients with no retries and no connection cap."""

import json
import math
import warnings
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import httpx2
from pydantic_ai.models import Model
from pydantic_ai.profiles import ModelProfile

from duetbench._players.models.backend import CONNECT_SECONDS, STREAM_PATIENCE
from duetbench._players.models.endpoint import Endpoint
from duetbench._players.models.profiles import profile_of
from duetbench._players.models.reply_size import ReplySize

_AIOHTTP_UNLIMITED = httpx2.Limits(max_connections=0)
_BEDROCK_POOL = 10_000


@dataclass(frozen=True, slots=True)
class Build:
    endpoint: Endpoint
    seconds: float
    extra_body: Mapping[str, Any]
    """For Google's client, which takes extra body fields only when it is built."""
    cleanup: AsyncExitStack
    on_deprecation: Callable[[str], None]
    on_request: Callable[[bytes], None]
    """Called with the body of each request as it is sent."""

    def model(self) -> Model:
        builders = {
            "responses": _responses,
            "anthropic": _anthropic,
            "gemini": _gemini,
            "bedrock": _bedrock,
        }
        return builders[self.endpoint.wire](self)

    @property
    def timeout(self) -> httpx2.Timeout:
        return httpx2.Timeout(self.seconds, connect=CONNECT_SECONDS)

    @property
    def hooks(self) -> dict[str, list[Callable[..., Any]]]:
        async def show(request: httpx2.Request) -> None:
            self.on_request(request.content)

        async def limit(response: httpx2.Response) -> None:
            # Every way of reading a body goes through this method, which also unpacks it.
            unpacked = response.aiter_bytes
            size = ReplySize(streamed="event-stream" in response.headers.get("content-type", ""))
            vars(response)["aiter_bytes"] = lambda *a, **k: size.limit(unpacked(*a, **k))

        return {"request": [show], "response": [limit]}

    def profile(self, known: ModelProfile) -> ModelProfile:
        """Stop pydantic-ai from rewriting tool schemas, and report a deprecation ourselves."""
        if self.endpoint.base_model:
            known = profile_of(self.endpoint)
        if notice := known.get("deprecation"):
            other = f", and {notice.rerouted_to} may answer instead" if notice.rerouted_to else ""
            self.on_deprecation(f"is deprecated by its provider{other}.")
        return {**known, "json_schema_transformer": None, "deprecation": None}


def _responses(build: Build) -> Model:
    import openai
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    endpoint = build.endpoint
    client = openai.AsyncOpenAI(
        base_url=endpoint.url,
        api_key=endpoint.key or "none",  # Left empty, it would be filled with OPENAI_API_KEY.
        http_client=openai.DefaultAioHttpClient(
            limits=_AIOHTTP_UNLIMITED, follow_redirects=False, event_hooks=build.hooks
        ),
        timeout=build.timeout,
        max_retries=0,
    )
    build.cleanup.push_async_callback(client.close)
    provider = OpenAIProvider(openai_client=client)
    return OpenAIResponsesModel(endpoint.model, provider=provider, profile=build.profile)


def _anthropic(build: Build) -> Model:
    import anthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    endpoint = build.endpoint
    http = anthropic.DefaultAioHttpClient(
        limits=_AIOHTTP_UNLIMITED, follow_redirects=False, event_hooks=build.hooks
    )
    build.cleanup.push_async_callback(http.aclose)
    common: dict[str, Any] = {"http_client": http, "timeout": build.timeout, "max_retries": 0}
    client: anthropic.AsyncAnthropic | anthropic.AsyncAnthropicVertex
    if endpoint.provider == "vertex":
        client = anthropic.AsyncAnthropicVertex(
            base_url=endpoint.url and f"{endpoint.url.removesuffix('/v1')}/v1",
            region=endpoint.region or "",
            project_id=endpoint.project or "",
            credentials=_google_credentials(endpoint),
            **common,
        )
    else:
        url = (endpoint.url or "").removesuffix("/messages").removesuffix("/v1")
        client = anthropic.AsyncAnthropic(base_url=url, api_key=endpoint.key, **common)
    provider = AnthropicProvider(anthropic_client=client)
    return AnthropicModel(endpoint.model, provider=provider, profile=build.profile)


def _gemini(build: Build) -> Model:
    from google.genai import Client
    from google.genai.types import HttpOptions
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider
    from pydantic_ai.providers.google_cloud import GoogleCloudProvider

    endpoint = build.endpoint
    http = httpx2.AsyncClient(limits=httpx2.Limits(max_connections=None), event_hooks=build.hooks)
    build.cleanup.push_async_callback(http.aclose)
    options = HttpOptions(
        base_url=endpoint.url and endpoint.url.removesuffix("/v1beta"),
        httpx_async_client=http,
        timeout=int(1000 * build.seconds),
        # Google would otherwise end a whole stream at the time-out. It refuses a short one.
        headers={"X-Server-Timeout": str(int(max(build.seconds, 5) * STREAM_PATIENCE))},
        extra_body=dict(build.extra_body),
    )
    provider: GoogleProvider | GoogleCloudProvider
    if endpoint.provider == "vertex":
        client = Client(
            vertexai=True,
            project=endpoint.project,
            location=endpoint.region,
            credentials=_google_credentials(endpoint),
            http_options=options,
        )
        provider = GoogleCloudProvider(client=client)
    else:
        options.api_version = "v1beta"
        client = Client(vertexai=False, api_key=endpoint.key, http_options=options)
        provider = GoogleProvider(client=client)
    build.cleanup.callback(client.close)
    return GoogleModel(endpoint.model, provider=provider, profile=build.profile)


def _google_credentials(endpoint: Endpoint) -> Any:
    """None leaves the search to Google's library, which then asks the machine."""
    if not endpoint.credentials:
        return None
    import google.auth

    # The warning is about files from strangers. This one is the user's own.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        credentials, _ = google.auth.load_credentials_from_dict(  # type: ignore[no-untyped-call]
            json.loads(endpoint.credentials["json"]),
            scopes=["https://www.googleapis.com/auth/cloud-platform"],
        )
    return credentials


def _bedrock(build: Build) -> Model:
    import anyio.to_thread
    import boto3  # type: ignore[import-untyped]
    from botocore import UNSIGNED  # type: ignore[import-untyped]
    from botocore.config import Config  # type: ignore[import-untyped]
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    endpoint = build.endpoint
    # Each request in flight takes a worker thread, of which anyio allows 40.
    anyio.to_thread.current_default_thread_limiter().total_tokens = math.inf
    config = Config(
        # An API key goes in a header of ours; `UNSIGNED` stops the search for credentials.
        signature_version=UNSIGNED if endpoint.key else "v4",
        retries={"total_max_attempts": 1},
        connect_timeout=CONNECT_SECONDS,
        read_timeout=build.seconds,
        max_pool_connections=_BEDROCK_POOL,
    )
    session = boto3.Session(region_name=endpoint.region, **endpoint.credentials)
    client = session.client("bedrock-runtime", endpoint_url=endpoint.url, config=config)
    build.cleanup.callback(client.close)
    client.meta.events.register("before-send", partial(_send_to_bedrock, build, client))
    provider = BedrockProvider(bedrock_client=client)
    return BedrockConverseModel(endpoint.model, provider=provider, profile=build.profile)


def _send_to_bedrock(build: Build, client: Any, request: Any, **_: object) -> Any:
    """Sends in botocore's place, which has no hook between a reply's headers and its body."""
    build.on_request(request.body)
    size = ReplySize(streamed=request.url.endswith("-stream"))
    request.stream_output = True  # Leaves the body unread.
    response = client._endpoint.http_session.send(request)
    chunks = response.raw.stream
    response.raw.stream = lambda: size.limit_blocking(chunks())
    return response
