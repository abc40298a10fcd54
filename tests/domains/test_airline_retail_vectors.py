"""The airline's and the shop's tools against the reference's recorded behaviour."""

import json
import re

import pytest

from duetbench._domains.airline import official as airline
from duetbench._domains.airline.rows import departure_id
from duetbench._domains.retail import official as retail
from tests.support.outside import shared, shared_lines
from tests.support.vectors import Replayer, declared_shape, grade_case, reference_hash

# Each phrase that gives a reason, in either wording, and the reason that it gives.
REASONS = {
    r"Tool '|no tool named|User tools": "no such tool",
    r"^Error: User\b.*not found": "no such user",
    r"^Error: Reservation .*not found": "no such reservation",
    r"^Error: Order\b.*not found": "no such order",
    r"^Error: Product\b.*not found": "no such product",
    r"^Error: Variant\b.*not found": "no such variant",
    r"^Error: Flight .*not found(?! on)": "no such flight",
    r"not found on": "not on that day",
    r"^Error: Payment method\b.*not found": "no such method",
    r"^Error: (Item\b.*|Some item |Number of \d+ |\d+ )not found": "no such item",
    r"(Flight|Item) .* not available|or available": "not on sale",
    r"seats": "full",
    r"balance": "balance too low",
    r"[Cc]ertificate cannot": "no certificates",
    r"add up": "wrong total",
    r"[Nn]umber of passengers": "other number of passengers",
    r"Too many (new )?reservations": "no reservation id left",
    r"Too many (new )?certificates": "no certificate id left",
    r"[Ii]nvalid characters": "not arithmetic",
    r"Non-pending|'pending'": "not pending",
    r"Non-delivered|'delivered'": "not delivered",
    r"reason": "bad reason",
    r"should match|same length": "uneven lists",
    r"different from": "no change",
    r"exactly one payment|single payment": "already changed",
    r"original payment": "wrong refund method",
    r"[Tt]ransfer": "transferred",
}
VALUES = re.compile(r"-?[\w-]*\d(?:[\w.-]*\w)?")


class Prose(Replayer):
    """Our sentences give the same reason and every figure, and may also repeat an argument."""

    def same_facts(self, step, ours, theirs):
        if not theirs.startswith(("Error", "Certificate", "Transfer")):
            return ours == theirs  # An id, a status or a number.
        reasons = [
            {r for phrase, r in REASONS.items() if re.search(phrase, t)} for t in (ours, theirs)
        ]
        if step["error"] and not reasons[1]:
            return False
        said, wanted, sent = (
            {value.removesuffix(".0") for value in VALUES.findall(text)}
            for text in (ours, theirs, json.dumps(step["arguments"]))
        )
        return reasons[0] == reasons[1] and wanted <= said <= wanted | sent


@pytest.fixture(scope="module", params=[airline, retail], ids=["airline", "retail"])
def suite(request):
    return request.param.official_suite(shared("official"))


@pytest.fixture(scope="module")
def declared(suite):
    return json.loads(shared(f"vectors/{suite.domain.name}.tools.json").read_text(encoding="utf-8"))


def test_the_data_loads_to_the_reference_hash(suite, declared):
    tables = suite.domain.state.dump()
    del tables["clock"]
    for day in tables.pop("departures", {}).values():
        number, date = day.pop("id").split("/")
        fields = {name: value for name, value in day.items() if value}
        tables["flights"][number].setdefault("dates", {})[date] = fields
    assert reference_hash(tables, datetimes=False) == declared["plain_db_hash"]["agent"]


def test_tools_have_the_reference_names_order_and_schemas(suite, declared):
    ours = [declared_shape(tool) for tool in suite.domain.tools.values()]
    theirs = [(t["name"], t["mutates_state"], t["parameters"]) for t in declared["tools"]]
    assert ours == theirs
    assert [list(s["properties"]) for *_, s in ours] == [list(s["properties"]) for *_, s in theirs]


def test_every_tool_and_parameter_is_described(suite):
    for tool in suite.domain.tools.values():
        assert tool.spec.description
        assert all("description" in p for p in tool.spec.parameters["properties"].values())


def test_every_split_is_there(suite):
    sizes = [len(suite.select(name)) for name in ("base", "train", "test")]
    assert sizes == {"airline": [50, 30, 20], "retail": [114, 74, 40]}[suite.domain.name]


def episodes(domain):
    """The recorded episodes, with changes to a flight's day filed where we keep that day."""
    for episode in shared_lines(f"vectors/{domain}.calls.jsonl.gz"):
        for change in (change for step in episode["steps"] for change in step["changes"]):
            match change["path"]:
                case ["flights", number, "dates", date, *rest]:
                    change["path"] = ["departures", departure_id(number, date), *rest]
        yield episode


@pytest.mark.slow
def test_recorded_calls_replay(suite):
    replayer = Prose(suite, facts=None)
    differences = [
        f"{episode['id']} step {index}: {what}\nreference: {step}"
        for episode in episodes(suite.domain.name)
        for index, step, what in replayer.differences(episode)
    ]
    assert not differences, f"{len(differences)} differ:\n" + "\n".join(differences[:5])
    assert replayer.compared >= {"airline": 3160, "retail": 3610}[suite.domain.name]


@pytest.mark.slow
def test_grade_cases_get_the_reference_verdict(suite):
    cases = shared_lines(f"vectors/{suite.domain.name}.grades.jsonl.gz")
    assert len(cases) == {"airline": 209, "retail": 457}[suite.domain.name]
    assert [case["id"] for case in cases if grade_case(suite, case) != case["expected"]] == []


def test_solutions_succeed_and_fail_alike_with_and_without_quirks(suite):
    def refused(domain):
        for task in suite.tasks.values():
            state = domain.state
            for call in task.solution:
                effect = domain.call(state, call)
                state = effect.state
                if effect.error and domain.tools[call.name].kind == "write":
                    yield task.id

    known = {"airline": [], "retail": ["64", "105"]}[suite.domain.name]
    assert list(refused(suite.domain)) == list(refused(suite._strict_domain)) == known
