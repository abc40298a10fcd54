"""Each provider's format, address and credentials, for a stand-in on loopback."""

import json
from dataclasses import dataclass, field, replace

import pytest

from tests.models.talk import LOOK_UP, error
from tests.support.chat_server import Raw, completion, tool_call

KEY = "sk-test-0123456789"
THOUGHT = "Private musing."
SIGNED, SIGNED_AGAIN, REDACTED = "c2lnbmVk", "YWdhaW4h", "aGlkZGVu"
PARCEL = {"parcel": "P7"}
CLAUDE = "claude-sonnet-4-5"
SCHEMA = json.dumps(LOOK_UP.parameters)  # Frozen, in case a library edits it in place.


class Chat:
    reasoning = ({"reasoning_content": THOUGHT},)

    def reply(self, text=None, cut=False):
        call = {"tool_calls": [tool_call("look_up", PARCEL)], **self.reasoning[0]}
        plain = {"content": text, "finish_reason": "length" if cut else "stop"}
        body = completion(call if text is None else plain)
        body["usage"]["prompt_tokens_details"] = {"cached_tokens": 60}
        return body

    def returned(self, body):
        return [{"reasoning_content": body["messages"][-2].get("reasoning_content")}]

    def schema(self, body):
        return body["tools"][0]["function"]["parameters"]

    def must_call(self, body):
        return {"auto": False, "required": True}[body["tool_choice"]]


class Responses(Chat):
    reasoning = (
        {
            "type": "reasoning",
            "id": "rs_1",
            "encrypted_content": SIGNED,
            "summary": [{"type": "summary_text", "text": THOUGHT}],
        },
    )

    def reply(self, text=None, cut=False):
        call = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "look_up"}
        message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
        content = [{"type": "output_text", "text": text, "annotations": []}]
        return {
            "id": "resp_1",
            "object": "response",
            "created_at": 1,
            "model": "gpt-5",
            "status": "incomplete" if cut else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
            "output": [*self.reasoning, {**call, "arguments": json.dumps(PARCEL)}]
            if text is None
            else [{**message, "content": content}],
            "usage": {
                "input_tokens": 100,
                "input_tokens_details": {"cached_tokens": 60},
                "output_tokens": 20,
                "output_tokens_details": {"reasoning_tokens": 5},
                "total_tokens": 120,
            },
        }

    def returned(self, body):
        return [item for item in body["input"] if item.get("type") == "reasoning"]

    def schema(self, body):
        assert not body["tools"][0]["strict"]
        return body["tools"][0]["parameters"]


class Anthropic:
    reasoning = (
        {"type": "thinking", "thinking": THOUGHT, "signature": SIGNED},
        {"type": "redacted_thinking", "data": REDACTED},
        {"type": "thinking", "thinking": "More.", "signature": SIGNED_AGAIN},
    )

    def reply(self, text=None, cut=False):
        call = {"type": "tool_use", "id": "toolu_1", "name": "look_up", "input": PARCEL}
        blocks = [{"type": "text", "text": text}] if text else []
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": CLAUDE,
            "content": [*self.reasoning, call] if text is None else blocks,
            "stop_reason": "max_tokens" if cut else "tool_use" if text is None else "end_turn",
            "usage": {"input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": 20},
        }

    def returned(self, body):
        return body["messages"][-2]["content"][:-1]

    def schema(self, body):
        return body["tools"][0]["input_schema"]

    def must_call(self, body):
        return {"auto": False, "any": True}[body["tool_choice"]["type"]]


class Gemini:
    reasoning = (SIGNED,)

    def reply(self, text=None, cut=False):
        call = {"functionCall": {"name": "look_up", "args": PARCEL}, "thoughtSignature": SIGNED}
        parts = [{"text": THOUGHT, "thought": True}, call] if text is None else [{"text": text}]
        content = {"role": "model", "parts": parts}
        return {
            "candidates": [{"content": content, "finishReason": "MAX_TOKENS" if cut else "STOP"}],
            "modelVersion": "gemini-2.5-pro",
            "usageMetadata": {
                "promptTokenCount": 100,
                "cachedContentTokenCount": 60,
                "candidatesTokenCount": 15,
                "thoughtsTokenCount": 5,
            },
        }

    def returned(self, body):
        return [body["contents"][-2]["parts"][-1].get("thoughtSignature")]

    def schema(self, body):
        declared = body["tools"][0]["functionDeclarations"][0]
        return declared.get("parametersJsonSchema") or declared["parameters_json_schema"]

    def must_call(self, body):
        return {"AUTO": False, "ANY": True}[body["toolConfig"]["functionCallingConfig"]["mode"]]


class Converse(Anthropic):
    reasoning = (
        {"reasoningContent": {"reasoningText": {"text": THOUGHT, "signature": SIGNED}}},
        {"reasoningContent": {"redactedContent": REDACTED}},
    )

    def reply(self, text=None, cut=False):
        call = {"toolUse": {"toolUseId": "tooluse_1", "name": "look_up", "input": PARCEL}}
        content = [*self.reasoning, call] if text is None else [{"text": text}]
        return {
            "output": {"message": {"role": "assistant", "content": content}},
            "stopReason": "max_tokens" if cut else "tool_use" if text is None else "end_turn",
            "usage": {
                "inputTokens": 40,
                "cacheReadInputTokens": 60,
                "outputTokens": 20,
                "totalTokens": 120,
            },
        }

    def schema(self, body):
        return body["toolConfig"]["tools"][0]["toolSpec"]["inputSchema"]["json"]

    def must_call(self, body):
        return "any" in body["toolConfig"]["toolChoice"]


@dataclass
class Host:
    spec: str
    format: object
    url_variable: str
    env: dict
    path: str
    header: tuple = ("Authorization", f"Bearer {KEY}")
    args: dict = field(default_factory=dict)


# A token that has not expired, so that Google's library has no reason to fetch one.
LOGIN = {"type": "authorized_user", "token": KEY, "expiry": "2999-01-01T00:00:00Z"} | dict.fromkeys(
    ("client_id", "client_secret", "refresh_token"), "made-up"
)
GOOGLE = {"vertex_credentials": json.dumps(LOGIN), "vertex_location": "us-east5"}
PROJECT = {"GOOGLE_CLOUD_PROJECT": "depot"}
PUBLISHERS = "projects/depot/locations/us-east5/publishers"
BEDROCK_CLAUDE = f"us.anthropic.{CLAUDE}-20250929-v1:0"
CONVERSE_PATH = f"/model/{BEDROCK_CLAUDE}/converse"
AWS_KEYS = {"AWS_ACCESS_KEY_ID": "AKIDTEST", "AWS_SECRET_ACCESS_KEY": KEY}
OPENAI, AZURE = {"OPENAI_API_KEY": KEY}, {"AZURE_API_KEY": KEY}
HOSTS = {
    "openai": Host("gpt-4.1", Chat(), "OPENAI_BASE_URL", OPENAI, "/chat/completions"),
    "responses": Host(
        "openai/responses/gpt-5", Responses(), "OPENAI_API_BASE", OPENAI, "/responses"
    ),
    "azure": Host(
        "azure/gpt-4.1",
        Chat(),
        "AZURE_API_BASE",
        AZURE,
        "/openai/v1/chat/completions",
        ("api-key", KEY),
    ),
    "azure-dated": Host(
        "azure/gpt-4.1",
        Chat(),
        "AZURE_API_BASE",
        AZURE | {"AZURE_API_VERSION": "2024-10-21"},
        "/openai/deployments/gpt-4.1/chat/completions?api-version=2024-10-21",
        ("api-key", KEY),
    ),
    "azure-responses": Host(
        "azure/responses/gpt-5", Responses(), "AZURE_API_BASE", AZURE, "/openai/v1/responses"
    ),
    "anthropic": Host(
        CLAUDE,
        Anthropic(),
        "ANTHROPIC_BASE_URL",
        {"ANTHROPIC_API_KEY": KEY},
        "/v1/messages",
    ),
    "gemini": Host(
        "gemini/gemini-2.5-pro",
        Gemini(),
        "GEMINI_API_BASE",
        {"GEMINI_API_KEY": KEY},
        "/v1beta/models/gemini-2.5-pro:generateContent",
        ("x-goog-api-key", KEY),
    ),
    "bedrock": Host(
        f"bedrock/{BEDROCK_CLAUDE}",
        Converse(),
        "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
        AWS_KEYS | {"AWS_REGION": "us-east-1"},
        CONVERSE_PATH,
        ("Authorization", "AWS4-HMAC-SHA256 Credential=AKIDTEST/"),
    ),
    "bedrock-key": Host(
        f"bedrock/converse/{BEDROCK_CLAUDE}",
        Converse(),
        "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
        {"AWS_BEARER_TOKEN_BEDROCK": KEY, "AWS_REGION": "us-east-1"},
        CONVERSE_PATH,
    ),
    "vertex-gemini": Host(
        "vertex_ai/gemini-2.5-pro",
        Gemini(),
        "VERTEXAI_API_BASE",
        PROJECT,
        f"/v1beta1/{PUBLISHERS}/google/models/gemini-2.5-pro:generateContent",
        args=GOOGLE,
    ),
    "vertex-claude": Host(
        f"vertex/{CLAUDE}@20250929",
        Anthropic(),
        "VERTEXAI_API_BASE",
        PROJECT,
        f"/v1/{PUBLISHERS}/anthropic/models/{CLAUDE}@20250929:streamRawPredict",
        args=GOOGLE,
    ),
}
HOSTS["anthropic-newer"] = replace(HOSTS["anthropic"], spec="claude-sonnet-5-5")
HOSTS["responses-newer"] = replace(HOSTS["responses"], spec="openai-responses/gpt-6.1-sol")
FORMATS = ["openai", "responses", "anthropic", "gemini", "bedrock"]
each_host = pytest.mark.parametrize("name", HOSTS)
each_format = pytest.mark.parametrize("name", FORMATS)


def says(name, text="Done.", **how):
    return Raw(200, HOSTS[name].format.reply(text, **how))


def refusal(name, status, message, headers=None):
    if name == "bedrock":
        return Raw(status, {"message": message}, headers)
    return error(status, message, headers)
