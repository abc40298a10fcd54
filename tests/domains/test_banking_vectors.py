"""Banking against the reference's recorded behaviour."""

import json
import re
from functools import cache

import pytest

from duetbench import load_suite
from tests.support.outside import shared, shared_lines
from tests.support.vectors import Replayer, declared_shape, grade_case, reference_hash

_FIELD = re.compile(r"^   (\w+): (.*)$", re.MULTILINE)
_FIGURE = re.compile(r"[\w/-]*\d[\w/-]*(?:\.\d+)?")
_PARAMETER = re.compile(r"^ *- (\w+)\W+(\w+)\W+(required|optional)", re.MULTILINE)

KNOWN = {
    # A quotation mark in an id breaks the reference's query. We find nobody.
    ("banking-protocol-discoverable", 60),
    # Pictures that the reference keeps in its code, for deposits that are in no task's data.
    ("banking-synthetic-atm", 3),
    ("banking-synthetic-atm", 4),
    # Cards with fields that no task's data has.
    ("banking-synthetic-card-fields", 1),
}


@cache
def official():
    return load_suite("banking", "official", data=shared("official"))


@cache
def declared():
    return json.loads(shared("vectors/banking_knowledge.tools.json").read_text(encoding="utf-8"))


def figures(text):
    found = _FIGURE.findall(text.replace(",", "").replace("-hour", ""))
    return {float(f) if re.fullmatch(r"\d+\.\d+|[1-9]\d*|0", f) else f for f in found}


class BankReplayer(Replayer):
    """Our wording differs, so a result must give the reference's rows, ids, sums and dates."""

    def applied(self, state, changes):
        ours = []
        for change in changes:
            table, _, key, *fields = change["path"]
            change = change | {"path": [table, key, *fields]}
            if not fields and "value" in change:
                change["value"] = {state.base.layouts[table].key: key} | change["value"]
            ours.append(change)
        return super().applied(state, ours)

    def _same_output(self, step, ours):
        theirs = step["output"]
        if step["error"] or step.get("soft_error") or ours.startswith("Error"):
            return ours.startswith("Error") == theirs.startswith(("Error", "Failed"))
        if theirs.startswith("["):
            return json.loads(ours) == json.loads(theirs)
        if step["name"] == "unlock_discoverable_agent_tool":
            return _PARAMETER.findall(ours) == _PARAMETER.findall(theirs)
        if "Record ID" in theirs:
            return rows(ours) == rows(theirs)
        sent = figures(json.dumps([step["name"], step["arguments"]]).replace('\\"', " "))
        return figures(theirs) - sent <= figures(ours)


def rows(listing):
    return [dict(_FIELD.findall(row)) for row in re.split(r"\n\d+\.", listing)[1:]]


def test_the_data_loads_as_the_reference_loads_it():
    source = shared("official/data/tau2/domains/banking_knowledge/db.json")
    notes = {name: table["notes"] for name, table in json.loads(source.read_bytes()).items()}
    tables = official().domain.state.dump()
    for ours in ["clock", "bank", "session", "card_products", "account_products"]:
        del tables[ours]
    del tables["interest_discrepancy_reports"]
    for table in tables.values():
        for row in table.values():
            row.pop("id", None)
    theirs = {name: {"data": data, "notes": notes.get(name, "")} for name, data in tables.items()}
    assert reference_hash(theirs, datetimes=False) == declared()["plain_db_hash"]["agent"]


def test_the_tools_are_the_references():
    domain = official().domain
    offered = [tool for tool in declared()["tools"] if not tool["discoverable"]]
    assert [declared_shape(tool) for tool in domain.tools.values()] == [
        (tool["name"], tool["mutates_state"], tool["parameters"]) for tool in offered
    ]
    hidden = {tool["name"]: tool for tool in declared()["tools"] if tool["discoverable"]}
    assert domain.hidden.keys() == hidden.keys()
    for name, tool in domain.hidden.items():
        theirs, schemas = hidden[name], tool.spec.parameters["properties"]
        assert (tool.kind == "write") == theirs["mutates_state"], name
        assert list(schemas) == list(theirs["parameters"]["properties"]), name
        choices = {key: schema["enum"] for key, schema in schemas.items() if "enum" in schema}
        assert choices == theirs.get("accepted_values", {}), name


@pytest.mark.slow
def test_every_recorded_call_does_and_says_the_same():
    replayer = BankReplayer(official(), None)
    found = {
        (episode["id"], index): f"expected {step.get('output')!r}, got {gap}"
        for kind in ("calls", "extra")
        for episode in shared_lines(f"vectors/banking_knowledge.{kind}.jsonl.gz")
        for index, step, gap in replayer.differences(episode)
    }
    assert found.keys() == KNOWN, {place: found[place] for place in found.keys() - KNOWN}
    assert not any(", got state" in difference for difference in found.values())
    assert replayer.compared > 6000


@pytest.mark.slow
def test_every_grade_case_gets_the_references_verdict():
    cases = shared_lines("vectors/banking_knowledge.grades.jsonl.gz")
    assert len(cases) == 491
    answers = {case["id"]: grade_case(official(), case) for case in cases}
    assert [case["id"] for case in cases if answers[case["id"]] != case["expected"]] == []
