"""No file, warning or error of a run holds a secret, and removing one harms nothing else."""

import base64
import gzip
import html
import json
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest

import duetbench
from duetbench import Call, InputError, ToolError
from duetbench._grading.grade import grade
from duetbench._results.folder.journal import Journal
from duetbench._system.secrets import KNOWN, public_settings, without_secrets
from tests.support import gym
from tests.support.chat_server import ChatServer, Raw, tool_call
from tests.support.running import flags, models, records, said, script

KEY = "mk-Zq7/Vw+9xTr4&Lp0=Hs2Yd8Nc5Bf"
MARK = "Hs2Yd8Nc5Bf"


def b64(text, encode=base64.b64encode):
    return encode(text.encode()).decode()


ENCODINGS = {
    "plain": str,
    "upper case": str.upper,
    "URL": quote,
    "URL in lower case": lambda key: re.sub("%..", lambda m: m[0].lower(), quote_plus(key)),
    "URL twice": lambda key: quote_plus(quote_plus(key)),
    "every byte in a URL": lambda key: "".join(f"%{byte:02x}" for byte in key.encode()),
    "PHP's JSON": lambda key: key.replace("/", "\\/"),
    "every letter in JSON": lambda key: "".join(f"\\u{ord(letter):04X}" for letter in key),
    "HTML": lambda key: html.escape(key).replace("/", "&#x2F;").replace("=", "&#61;"),
    "hex": lambda key: key.encode().hex(),
    "UTF-16": lambda key: key.encode("utf-16-le").decode(),
    **{f"base64 after {n}": lambda key, n=n: b64("u" * n + key + "!") for n in range(3)},
    "base64 for URLs": lambda key: b64(f"??{key}", base64.urlsafe_b64encode),
    "base64 in a URL": lambda key: quote_plus(b64(f"Bearer {key}")),
    "a URL in base64": lambda key: b64(f"k={quote_plus(key)}"),
}


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
@pytest.mark.parametrize("key", [KEY, "p4ss/w+rd"])
def test_a_known_secret_is_found_in_any_encoding(key, encode):
    KNOWN.remember(key)
    for hide in (without_secrets, KNOWN.without_keys):
        assert hide(f'No: "{encode(key)}" lacks scope.').replace("\0", "") == (
            'No: "<removed>" lacks scope.'
        )


def test_part_of_a_long_key_is_found_in_a_message():
    KNOWN.remember(KEY)
    assert without_secrets(f"Got {KEY[:-5]}... instead") == "Got <removed> instead"


@pytest.mark.parametrize(
    "text",
    [
        "could not connect to postgres://app:{}@db:5432/x",
        "401 for url: https://crm.example/v1?page=2&key={}",
        "host=db user=app password={} dbname=x",
        "Server=db;Pwd={};Encrypt=yes",
        "headers={{'X-Api-Key': '{}'}}",
        'sent {{\\"client_secret\\": \\"{}\\"}}',
        "Illegal header value b'Bearer {}'",
        "x-amz-security-token:{}",
    ],
)
def test_an_unknown_secret_is_told_by_its_place(text):
    assert without_secrets(text.format("hunter2x9")) == text.format("<removed>")


def test_ordinary_text_is_left_alone(monkeypatch, tmp_path):
    variables = {
        "TOKENIZER": "Qwen/Qwen3-8B",
        "SORT_KEY": "member_id_2",
        "DB_PASSWORD": "postgres",
        "GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path),
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    headers = {"X-Env": "production", "X-Title": "Acme Support", "Accept": "application/json"}
    for key in ("EMPTY", "anything", "none", "ollama", "1234"):
        public_settings({"api_key": key, "headers": headers, "url": "http://h/?day=2026-12-25"})
    message = (
        f"Acme Support: anything in production is EMPTY on 2026-12-25, none of 1234 at {tmp_path}, "
        "postgres://db:5432/a@b, http://ollama:11434, Qwen/Qwen3-8B. KeyError: 'AB12CD34', "
        "key='AB12CD34', token: expired, password: incorrect, Basic authentication, 100%25 &amp; "
        f"&#{'9' * 5000};"
    )
    assert without_secrets(message) == message
    words = f"{message} application/json member_id_2"
    assert KNOWN.without_keys(words) == words


def test_parameters_keep_what_is_no_secret():
    plain = {
        "stop": ["<|im_end|>", "###STOP###"],
        "provider": {"order": ["DeepInfra", "NovitaAI"], "quantizations": ["fp8"]},
        "models": ["mistralai/Mixtral8x22B"],
        "lora": "meta-llama/Llama-3.1-8B-Instruct",
        "anthropic_beta": ["context-1m-2025-08-07"],
        "eos_token": "</s>",
        "stop_token_ids": [128009],
    }
    assert public_settings(plain) == plain
    first, second = (public_settings({"tenant": value}) for value in ("a8Xk2Lm9", "a8Xk2Lm0"))
    assert re.fullmatch(r"<removed \w{4}>", first["tenant"])
    assert first != second


def everything(*more):
    """All that has been written here, with the pages' packed data unpacked."""
    files = (file for file in Path().rglob("*") if file.is_file() and file.suffix != ".py")
    text = "\n".join([*more, *(file.read_text(errors="replace") for file in files)])
    packed = re.findall(r"H4sI[\w+/=]+", text)
    return text + "".join(gzip.decompress(base64.b64decode(one)).decode() for one in packed)


@pytest.fixture
def journal(monkeypatch):
    """It is deleted at the end of a run, so its lines are collected."""
    lines, add = [], Journal.add

    def noting(self, trial, line):
        lines.append(line.decode())
        add(self, trial, line)

    monkeypatch.setattr(Journal, "add", noting)
    return lines


def customer(view):
    return "Freeze M1." if len(view.events) == 1 else "###STOP###"


def run(agent, suite=None, **options):
    defaults = {"agent": agent, "customer": customer, "trials": 1, "out": "run"}
    return duetbench.run(suite or gym.suite(), **defaults | options)


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_what_a_server_echoes_is_in_no_file_and_no_message(status, workers, duet, journal):
    def echo(body):
        words = f"{quote(KEY)} {json.dumps([body['jwt'], body['x']])} Team{MARK}1"
        if body["model"] == "customer":
            return {"content": "###STOP###" if said(body) else f"Hello. {words}"}
        if not said(body):
            return {"tool_calls": [tool_call("no_tool", {"a": words})], "reasoning": words}
        return {"content": words} if status == 200 else Raw(status, {"error": {"message": words}})

    args = {
        "api_key": KEY,
        "headers": {"X-Team": f"Token Team{MARK}1"},
        "extra_body": {"jwt": f"j{MARK}", "x": [{"anyname": f"x{MARK}"}, f"Bearer b{MARK}"]},
    }
    reports = {"junit": "r.xml", "markdown": "r.md", "html": "r.html", "workers": workers}
    with ChatServer(echo) as server:
        options = models(server, **args) | reports | {"num_tasks": 1, "out": "run"}
        ran = [duet("run", "retail", *flags(options))]
    ran += [duet("export", "run", "--format", to, "--out", f"{to}.out") for to in ("tau2", "csv")]
    assert Path("csv.out").exists()
    assert journal
    assert "parameters" in json.loads(Path("run/run.json").read_bytes())["sent"]["agent"]
    text = everything(*journal, *(one.out + one.err for one in ran))
    assert "Hello. <removed>" in text
    assert MARK not in text


def test_what_python_code_raises_or_says_is_not_saved(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", f"postgres://app:{MARK}@db/x")
    domain = gym.gym.variant()

    @domain.tool(kind="read")
    def ask_crm(db):
        raise ToolError(f"The CRM refused {MARK}.")

    def agent(view):
        if len(view.events) == 2:
            return [Call("ask_crm"), Call("freeze", {"member_id": "M1", "note": f"Tried {MARK}"})]
        if view.seed == seeds.setdefault("first", view.seed):
            raise ConnectionError(f"{b64('app:' + MARK)} redis://:never-seen@cache")
        return f"It is frozen, though {MARK} was refused."

    seeds = {}
    run(agent, suite := replace(gym.suite(), domain=domain), trials=2, concurrency=1)
    crashed, passed = records("run")
    assert crashed.end.detail == "ConnectionError: <removed> redis://:<removed>@cache"
    assert MARK not in everything()
    assert passed.grade.strict == grade(suite, passed.task, passed.events).strict == 1


def test_an_error_while_loading_an_agent_holds_no_secret(monkeypatch):
    monkeypatch.setenv("CRM_PASS", MARK)
    Path("leaky.py").write_text("import os\nraise ValueError(os.environ['CRM_PASS'])")
    with pytest.raises(InputError, match=r"ValueError: <CRM_PASS>$"):
        run("leaky:agent")


def test_a_judge_that_echoes_its_key_still_rules():
    ruling = {"results": [{"metExpectation": True, "reasoning": f'Sent "{KEY}".'}]}
    task = gym.task(expect={"solution": [gym.FREEZE], "judged": ["It is polite."]})
    with ChatServer(script(judge=[json.dumps(ruling)])) as server:
        run("oracle", gym.suite(task), **models(server, "judge", api_key=KEY))
    assert records("run")[0].judgments[0].reason == 'Sent "<removed>".'
    assert MARK not in everything()


def test_a_header_that_holds_the_domains_own_value_changes_no_verdict():
    member = "ana_li_7f3668a"
    call = Call("freeze", {"member_id": member})
    task = gym.task(
        data={f"members.{member}": {"name": "Ana"}}, expect={"solution": [call], "says": [member]}
    )
    replies = [{"tool_calls": [tool_call(call.name, call.arguments)]}, f"{member} is frozen."]
    with ChatServer(script(agent=replies)) as server:
        options = models(server, "agent", headers={"X-Customer": member})
        run(options.pop("agent"), gym.suite(task), **options)
    assert KNOWN.without_keys(member) == "<removed>"
    assert records("run")[0].grade.strict == 1


def test_a_tool_that_works_only_with_a_key_gets_it(monkeypatch):
    monkeypatch.setenv("DESK_TOKEN", KEY)
    domain = gym.gym.variant()

    @domain.tool
    def freeze_as_staff(db, token: str):
        if token != KEY:
            raise ToolError("Not staff.")
        db.members["M1"].status = "frozen"

    def agent(view):
        return Call("freeze_as_staff", {"token": KEY}) if len(view.events) == 2 else "Frozen."

    run(agent, replace(gym.suite(), domain=domain))
    assert records("run")[0].grade.strict == 1


def test_a_run_that_was_saved_with_a_secret_still_resumes():
    with ChatServer(script(agent=["No."])) as server:
        options = models(server, "agent", jwt=MARK)
        agent = options.pop("agent")
        run(agent, **options)
        file = Path("run/run.json")
        file.write_text(file.read_text().replace("<removed>", MARK))
        assert run(agent, **options).graded == 1
