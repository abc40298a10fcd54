"""Telecom's tools against the reference's recorded behaviour."""

import json
import re

import pytest

from duetbench._domains.telecom.official import official_suite
from tests.support.outside import shared, shared_lines
from tests.support.vectors import SIDE, Replayer, grade_case, reference_hash

COMPANY = ("plans", "customers", "lines", "bills", "devices")

# Each phrase that states a fact, in either wording, and the fact that it states.
PHRASES = {
    r"not found|[Nn]o (customer|tool)\b|Tool '|not allowed in solo": "absent",
    r"not a valid option|not on the menu|not tracked|has no '": "no such choice",
    r"No SIM card detected|missing": "missing",
    r"(currently|but|,) not connected": "not connected",
    r"No active VPN|no VPN connection": "no VPN",
    r"(No|have a|is no) payment request( has been made)?\.": "no request",
    r"no permissions|None granted|: none$": "no permissions",
    r"Resetting APN|APN settings were reset": "APN reset",
    r"will reset|reset takes effect": "APN reset pending",
    r"Restarting|restarted": "restarted",
    r"\bON\b|\bYes\b": "on",
    r"\bOFF\b|: No\b(?! \w)": "off",
    r"[Cc]annot (send|change|be used)": "cannot",
}
VALUES = re.compile(
    r"[A-Z]?\d[\w.-]*\w|\d|http\S+|OpenVPN|Not Set|No Connection|No Signal|Very Poor|\bHome\b"
    r"|Airplane Mode|Data Enabled(?!:)|Data Disabled|Data Saver|VPN Connected|PIN|PUK|locked\w*"
    r"|\b(?:Poor|Fair|Good|Excellent|poor|fair|excellent|(?<!is )good|none|active(?! VPN)"
    r"|no_service|connected|disconnected|already|enabled|disabled|suspended|suspend|positive"
    r"|internet|broken|sms|storage|messaging|browser|can send|re-seated|reboot|awaiting payment)\b"
)


def facts(step, text):
    """The ids, figures and status values in a result. Switches are kept in their order."""
    granted = re.findall(r"(?<!this )\b(phone|network)\b", text) if "_app_" in step["name"] else []
    text = re.sub(r"PerformanceLevel\.\w+|Data Roaming Enabled|Mobile Data Enabled", "", text)
    found = {fact for phrase, fact in PHRASES.items() if re.search(phrase, text)}
    if "no permissions" in found:
        text = text.removesuffix("none")
    if re.search(r"Tool '|no tool|solo mode", text):
        return found
    switches = [word in ("ON", "Yes") for word in re.findall(r"\b(?:ON|OFF|Yes|No(?! \w))\b", text)]
    values = {value.removesuffix("ed") for value in VALUES.findall(text)}
    return found, values, switches, sorted(granted)


@pytest.fixture(scope="module")
def suite():
    return official_suite(shared("official"))


@pytest.fixture(scope="module")
def declared():
    return json.loads(shared("vectors/telecom.tools.json").read_text(encoding="utf-8"))


def test_the_data_loads_to_the_reference_hash(suite, declared):
    tables = suite.domain.state.dump()
    assert declared["plain_db_hash"] == {
        "agent": reference_hash({name: list(tables[name].values()) for name in COMPANY}),
        "user": reference_hash({name: tables[name] for name in ("device", "surroundings")}),
    }


def test_tools_have_the_reference_names_sides_and_parameters(suite, declared):
    def shape(name, side, writes, schema):
        return name, side, writes, list(schema["properties"]), schema.get("required", [])

    assert [
        shape(tool.name, tool.side, tool.kind == "write", tool.spec.parameters)
        for tool in suite.domain.tools.values()
    ] == [
        shape(tool["name"], SIDE[tool["side"]], tool["mutates_state"], tool["parameters"])
        for tool in declared["tools"]
    ]


def test_every_split_is_there(suite):
    sizes = {name: len(suite.select(name)) for name in suite.splits}
    assert sizes == {"base": 114, "full": 2285, "small": 20, "train": 74, "test": 40}


@pytest.mark.slow
@pytest.mark.parametrize(("family", "at_least"), [("calls", 6700), ("extra", 1950)])
def test_recorded_calls_replay(suite, family, at_least):
    replayer = Replayer(suite, facts, listed=COMPANY)
    differences = [
        f"{episode['id']} step {index}: {what}\nreference: {step}"
        for episode in shared_lines(f"vectors/telecom.{family}.jsonl.gz")
        for index, step, what in replayer.differences(episode)
    ]
    assert not differences, f"{len(differences)} differ:\n" + "\n".join(differences[:5])
    assert replayer.compared >= at_least


@pytest.mark.slow
def test_grade_cases_get_the_reference_verdict(suite):
    cases = shared_lines("vectors/telecom.grades.jsonl.gz")
    assert len(cases) == 539
    assert [case["id"] for case in cases if grade_case(suite, case) != case["expected"]] == []
