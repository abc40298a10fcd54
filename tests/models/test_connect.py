"""Specs, keys and arguments, and where secrets may go."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from duetbench._core.errors import InputError
from duetbench._players.models import KeyRefused, connect
from duetbench._system.environment import cache_folder, environment
from tests.models.talk import ASK, OK, error

URL = "http://127.0.0.1:1/v1"
VENDORS = ("OPENAI", "ANTHROPIC", "GEMINI", "OPENROUTER", "TOGETHER")
KEYS = {f"{vendor}_API_KEY": f"{vendor}-s3cret" for vendor in VENDORS}


def prepared(spec, env=KEYS, **settings):
    return connect(spec, role="agent", env=env, warn=pytest.fail, **settings)


@pytest.mark.parametrize(
    ("spec", "provider", "model"),
    [
        ("gpt-4.1", "openai", "gpt-4.1"),
        ("o4-mini", "openai", "o4-mini"),
        ("claude-sonnet-4-5", "anthropic", "claude-sonnet-4-5"),
        ("gemini-2.5-pro", "gemini", "gemini-2.5-pro"),
        ("openai/responses/gpt-5", "openai-responses", "gpt-5"),
        ("openai-responses/gpt-5", "openai-responses", "gpt-5"),
        ("openrouter/qwen/qwen3-8b", "openrouter", "qwen/qwen3-8b"),
        ("together_ai/org/model", "together", "org/model"),
        ("hosted_vllm/org/model", "vllm", "org/model"),
        ("ollama_chat/qwen3:8b", "ollama", "qwen3:8b"),
    ],
)
def test_specs_name_a_provider_and_a_model(spec, provider, model):
    settings = prepared(spec).settings
    assert (settings["provider"], settings["model"]) == (provider, model)


@pytest.mark.parametrize(
    ("spec", "settings", "message"),
    [
        ("antropic/claude", {}, "Did you mean 'anthropic'"),
        ("qwen3", {}, "provider/model.*--agent-url"),
        ("openai/", {}, "names no model"),
        ("", {"url": URL}, "--agent is empty"),
        ("gpt-4.1", {"env": {"OPENAI_API_KEY": " "}}, "Set OPENAI_API_KEY"),
        ("gpt-4.1", {"env": {"OPENAI_API_KEY": "s3cret\nmore"}}, "line break"),
        ("gpt-4.1", {"env": KEYS | {"OPENAI_BASE_URL": "s3cret"}}, "OPENAI_BASE_URL is not"),
        ("xai/grok-4", {}, "Set XAI_API_KEY"),
        ("azure/ours", {"env": {"AZURE_API_KEY": "s3cret"}}, "Set AZURE_API_BASE"),
        ("bedrock/any", {}, "AWS_ACCESS_KEY_ID"),
        ("bedrock/any", {"env": {"AWS_BEARER_TOKEN_BEDROCK": "s3cret"}}, "Set AWS_REGION"),
        ("vertex/gemini", {}, "Set GOOGLE_APPLICATION_CREDENTIALS"),
        ("vertex/gemini", {"args": {"machine_credentials": True}}, "Set GOOGLE_CLOUD_PROJECT"),
        (
            "vertex/gemini",
            {"args": {"vertex_credentials": "missing.json", "vertex_project": "p"}},
            "Cannot read",
        ),
        ("m", {"url": "localhost:8000"}, "--agent-url is not a valid URL"),
        ("m", {"url": "http://me:s3cret@127.0.0.1:port"}, "--agent-url is not a valid URL"),
        ("m", {"url": "http://me:s3cret@127.0.0.1", "args": {"api_key": "k"}}, "Keep one"),
        ("m", {"url": URL, "args": {"api_base": URL}}, "not both"),
        ("m", {"url": URL, "args": {"api_key_env": "MINE"}}, "MINE, which is not set"),
        ("m", {"url": URL, "args": {"api_key_env": "sk-s3cret"}}, "not set"),
        ("m", {"url": URL, "request_timeout": 0}, "--request-timeout"),
        ("gpt-4.1", {"args": [1]}, "--agent-args must be a JSON object"),
        ("gpt-4.1", {"args": {"retries": -1}}, "--agent-args: retries"),
        ("gpt-4.1", {"args": {"retries": 1, "num_retries": 2}}, "mean the same"),
        ("gpt-4.1", {"args": {"prices": {"input": 1}}}, r"prices\.output"),
        ("gpt-4.1", {"args": {"headers": {"X-Key": "s3cret\n"}}}, "one line"),
        ("gpt-4.1", {"args": {"temperature": "hot"}}, "must be a number"),
        ("gpt-4.1", {"args": {"stream": True}}, "stream is set by duetbench"),
        ("gpt-4.1", {"args": {"aws_secret_access_key": "s3cret"}}, "only for bedrock"),
        ("claude-x", {"args": {"reasoning_effort": "hihg"}}, "Did you mean 'high'"),
        ("claude-x", {"args": {"thinking": True}}, "budget_tokens"),
        ("claude-x", {"args": {"api_base": URL}}, "ANTHROPIC_API_KEY is not sent"),
    ],
)
def test_bad_input_names_the_fix_and_no_secret(spec, settings, message):
    with pytest.raises(InputError, match=message) as raised:
        prepared(spec, **settings)
    assert "s3cret" not in str(raised.value)


async def test_each_role_takes_only_its_own_key_to_its_own_server(serve, open_model):
    env = KEYS | {"DUETBENCH_AGENT_API_KEY": "for-agent", "JUDGE_KEY": "for-judge"}
    args = {
        "agent": {},
        "customer": {"api_key": "for-customer"},
        "judge": {"api_key_env": "JUDGE_KEY"},
    }
    servers = {role: serve(OK) for role in args}
    for role, server in servers.items():
        await open_model(role=role, url=server.url, env=env, args=args[role]).complete(ASK)
    for role, server in servers.items():
        assert [r.headers["Authorization"] for r in server.requests] == [f"Bearer for-{role}"]
        assert set(server.requests[0].body) == {"model", "messages", "tools", "tool_choice"}


async def test_a_vendor_key_goes_to_no_other_address_unasked(serve, open_model):
    server = serve(OK)
    await open_model("gpt-4.1", url=server.url, env=KEYS).complete(ASK)
    await open_model("openai/local", args={"api_base": server.url}, env=KEYS).complete(ASK)
    await open_model("org/local", args={"api_base": server.url}, env=KEYS).complete(ASK)
    assert [r.body["model"] for r in server.requests] == ["gpt-4.1", "local", "org/local"]
    assert not any("Authorization" in r.headers for r in server.requests)


async def test_secrets_reach_the_server_but_no_setting_or_error(serve, open_model):
    def echo(body):
        return error(401, f"{body['extra']} {server.requests[0].path} s3cret-header s3cret-login")

    server = serve(echo)
    args = {
        "max_tokens": 50,
        "headers": {"X-Team": "s3cret-header"},
        "extra_body": {"extra": [{"apiKey": "s3cret-deep", "access_token": "s3cret-token"}]},
    }
    url = server.url.replace("//", "//me:s3cret-login@") + "?api-version=1&sig=s3cret-query"
    model = open_model(url=url, args=args)
    with pytest.raises(KeyRefused) as raised:
        await model.complete(ASK)
    assert server.requests[0].path == "/v1/chat/completions?api-version=1&sig=s3cret-query"
    assert server.requests[0].headers["Authorization"].startswith("Basic ")
    assert "s3cret" not in f"{raised.value} {json.dumps(model.settings)}"
    assert model.settings["parameters"]["max_tokens"] == 50
    assert model.settings["url"] == f"{server.url}?api-version=1&sig=<removed>"


def test_settings_do_not_depend_on_the_key():
    by_variable = prepared("gpt-4.1").settings
    assert by_variable == prepared("openai/gpt-4.1", args={"api_key": "other"}).settings


async def test_claude_on_openrouter_is_asked_to_cache(serve, open_model):
    server = serve(OK)
    env = KEYS | {"OPENROUTER_API_BASE": server.url}
    for cache in (True, False):
        model = open_model("openrouter/anthropic/claude-x", env=env, args={"cache": cache})
        await model.complete(ASK)
    assert ["cache_control" in r.body for r in server.requests] == [True, False]


async def test_ollama_takes_its_usual_address(serve, open_model):
    server = serve(OK)
    await open_model("ollama/qwen3:8b", env={"OLLAMA_API_BASE": server.origin}).complete(ASK)
    assert server.requests[0].path == "/v1/chat/completions"


async def test_a_proxy_carries_requests_to_other_machines_only(serve, open_model):
    proxy, local = serve(OK), serve(OK)
    env = {"HTTP_PROXY": proxy.origin}
    await open_model(url="http://models.invalid/v1", env=env).complete(ASK)
    await open_model(url=local.url, env=env).complete(ASK)
    assert [r.headers["Host"] for r in proxy.requests] == ["models.invalid"]


def test_a_closed_connection_works_again_in_another_event_loop(serve):
    model = prepared("m", url=serve(OK).url, args={"prices": {"input": 1, "output": 1}})

    async def ask_once():
        await model.complete(ASK)
        await model.close()

    asyncio.run(ask_once())
    asyncio.run(ask_once())
    assert model.spent.replies == 2


def test_the_process_environment_wins_over_dotenv(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("ONLY_FILE=é\nIN_BOTH=file\nNO_VALUE\n", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IN_BOTH", "process")
    found = environment()
    assert (found["ONLY_FILE"], found["IN_BOTH"]) == ("é", "process")
    assert "NO_VALUE" not in found
    assert "ONLY_FILE" not in os.environ


def test_an_unreadable_dotenv_is_bad_input(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("A=b", encoding="utf-16")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="not UTF-8"):
        environment()


def test_importing_and_connecting_load_nothing_heavy():
    script = (
        "import sys; from duetbench._players.models import connect;"
        "connect('claude-x', role='agent', env={'ANTHROPIC_API_KEY': 'k'}, warn=print);"
        "print(*{'aiohttp', 'pydantic_ai', 'genai_prices'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


@pytest.mark.parametrize(
    ("name", "meant"),
    [("retires", "retries"), ("apikey", "api_key"), ("temprature", "temperature")],
)
def test_a_misspelt_argument_gives_a_warning_without_its_value(name, meant):
    told = []
    connect("m", role="agent", url=URL, args={name: "s3cret"}, env={}, warn=told.append)
    assert told == [f"--agent-args: {name} goes to the server as it is. Did you mean {meant!r}?"]


def test_a_servers_own_parameters_give_no_warning():
    args = dict.fromkeys(["min_tokens", "cache_salt", "reasoning", "max_tokens", "top_k"], 1)
    assert prepared("m", url=URL, args=args).settings["parameters"] == args


def test_our_own_variables_can_stand_in_the_env_file_too(duet, monkeypatch):
    monkeypatch.delenv("DUETBENCH_CACHE")
    Path(".env").write_text("DUETBENCH_CACHE=kept\nDUETBENCH_DATA=nowhere\n", "utf-8")
    assert cache_folder() == Path("kept")
    assert "nowhere" in duet("list", "airline", "--suite", "official").words
