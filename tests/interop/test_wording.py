"""Prompts and tool descriptions are read from a checkout's source, which is never run."""

import json
import os

import pytest

from duetbench import Domain, Episode, Turns
from duetbench._core.episode.wording import Wording
from duetbench._tasks.official.suites import OfficialData
from tests.support.outside import need, shared_lines

REQUESTS = [
    ("airline", "default"),
    ("retail", "default"),
    ("telecom", "default"),
    ("telecom", "oracle-plan"),
    ("telecom-workflow", "default"),
]

AGENT = '''
raise SystemExit("This file must never be run.")
AGENT_INSTRUCTION = """
Be kind.
""".strip()
SYSTEM_PROMPT = "{agent_instruction} Rules: {domain_policy}"
AGENT_GT_INSTRUCTION = "Stick to the plan."
SYSTEM_PROMPT_GT = "{agent_instruction} {domain_policy}\\n{resolution_steps}"
AGENT_SOLO_INSTRUCTION = "Finish with {stop_function_name}."
SYSTEM_PROMPT_SOLO = "{agent_instruction} {domain_policy} Job: {ticket}"

class LLMGTAgent:
    def make_agent_instructions_from_actions(self):
        return [f"({n + 1}) {words}" for n, words in self.steps]

    def make_agent_instructions_from_action(cls, action, full):
        if action.requestor == "user":
            return f"They do {action.spelt_out()}" if full else f"Theirs: {action.name}"
        elif action.requestor == "assistant":
            return f"You do {action.spelt_out()}" if full else f"Yours: {action.name}"

class LLMSoloAgent:
    STOP_FUNCTION_NAME = "done"
    STOP_TOKEN = "###STOP###"

    def add_stop_tool(self):
        def done() -> str:
            """All finished."""
'''

JUDGE = """
class NLAssertionsEvaluator:
    def evaluate_nl_assertions(cls, log, claims):
        system_prompt = 'Rule on each. Answer as {"results": []}'
        user_prompt = f"Log: {log} Claims: {claims}"
"""

TOOLS = '''
from tau2.domains.bakery.data_model import Loaf, Size

class BakeryTools(ToolKitBase):
    @is_tool(ToolType.WRITE)
    def bake(self, loaves: List[Loaf | dict], size: Size, minutes: int = 40) -> str:
        """Put loaves in the oven.

        It takes a while.

        Args:
            loaves: What to bake.
            size: How big.
        """
'''

USER_TOOLS = '''
class Kitchen(ToolKitBase):
    @is_tool(ToolType.READ)
    def taste(self):
        """Try a slice."""
'''

MODELS = '''
Size = Literal["small", "large"]

class Flour(str, Enum):
    RYE = "rye"
    WHEAT = "wheat"

class Loaf(BaseModelNoExtra):
    """One loaf."""
    flour: Flour = Field(Flour.RYE, description="What it is made of.")
    seeds: Optional[str] = None
'''

TASK = {
    "id": "1",
    "user_scenario": {"instructions": "Order rye."},
    "ticket": "One rye loaf",
    "evaluation_criteria": {
        "actions": [
            {"name": "bake", "arguments": {"size": "small"}},
            {"name": "taste", "arguments": {}, "requestor": "user"},
        ]
    },
}

FILES = {
    "src/tau2/agent/llm_agent.py": AGENT,
    "src/tau2/evaluator/evaluator_nl_assertions.py": JUDGE,
    "src/tau2/domains/bakery/tools.py": TOOLS,
    "src/tau2/domains/bakery/user_tools.py": USER_TOOLS,
    "src/tau2/domains/bakery/data_model.py": MODELS,
    "data/tau2/user_simulator/simulation_guidelines.md": "Just talk.",
    "data/tau2/user_simulator/simulation_guidelines_tools.md": "Use tools.<PERSONA_GUIDELINES>",
    "data/tau2/domains/bakery/tasks.json": json.dumps([TASK]),
    "data/tau2/domains/bakery/split_tasks.json": '{"base": ["1"]}',
}

bakery = Domain("bakery", policy="No {ticket} refunds.")


@bakery.tool
def bake(db, loaves: list[dict], size: str, minutes: int = 40):
    """Our words for baking."""


@bakery.tool(side="customer", kind="read")
def taste(db):
    """Our words for tasting."""


def stand_in(root, files=FILES, place=""):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return OfficialData(root / place, "bakery").suite(bakery)


def views(suite, task_id="1", mode="default"):
    return Episode.start(suite, suite.tasks[task_id], Turns(mode)).views


def first_request(domain, mode):
    lines = shared_lines("vectors/first_requests.jsonl.gz")
    return next(line for line in lines if (line["domain"], line["mode"]) == (domain, mode))


@pytest.mark.parametrize("place", ["", "data"])
def test_prompts_come_from_the_source(tmp_path, place):
    suite = stand_in(tmp_path, place=place)
    assert suite.wording.source == "tau2-bench"
    assert views(suite)["agent"].prompt == "Be kind. Rules: No {ticket} refunds."
    assert views(suite, mode="oracle-plan")["agent"].prompt.splitlines() == [
        "Stick to the plan. No {ticket} refunds.",
        "(1) You do bake(size=small)",
        "(2) They do taste()",
    ]
    solo = views(suite, mode="no-user")["agent"]
    assert solo.prompt == "Finish with done. No {ticket} refunds. Job: One rye loaf"
    assert [tool.description for tool in solo.tools][1:] == ["Try a slice.", "All finished."]
    assert views(suite)["customer"].prompt.startswith("Use tools.\n\n<scenario>\n")
    assert suite.wording.judge == 'Rule on each. Answer as {"results": []}'
    assert suite.wording.judge_request == "Log: {transcript} Claims: {statements}"


def test_tool_schemas_follow_annotations_into_other_files(tmp_path):
    (tool,) = views(stand_in(tmp_path))["agent"].tools
    assert tool.description == "Put loaves in the oven.\n\nIt takes a while."
    properties, types = tool.parameters["properties"], tool.parameters["$defs"]
    assert tool.parameters["required"] == ["loaves", "size"]
    assert properties["size"]["enum"] == ["small", "large"]
    assert properties["size"]["description"] == "How big."
    assert properties["minutes"] == {"default": 40, "title": "Minutes", "type": "integer"}
    assert properties["loaves"]["items"]["anyOf"][0] == {"$ref": "#/$defs/Loaf"}
    assert types["Flour"] == {"enum": ["rye", "wheat"], "title": "Flour", "type": "string"}
    assert (types["Loaf"]["description"], types["Loaf"]["additionalProperties"]) == (
        "One loaf.",
        False,
    )
    assert types["Loaf"]["properties"]["flour"]["default"] == "rye"


@pytest.mark.parametrize(
    ("file", "old", "new", "part"),
    [
        ("agent/llm_agent.py", "AGENT_INSTRUCTION =", "RENAMED =", "agent"),
        ("agent/llm_agent.py", "Rules: ", "{persona} ", "agent"),
        ("evaluator/evaluator_nl_assertions.py", "class ", "klass ", "judge"),
        ("domains/bakery/tools.py", "minutes", "hours", "tools"),
        ("domains/bakery/tools.py", "def bake", "def roast", "tools"),
        ("domains/bakery/data_model.py", 'Literal["small", "large"]', "Size", "tools"),
        ("domains/bakery/data_model.py", "Flour.RYE,", "mill(),", "tools"),
    ],
)
def test_source_that_is_not_understood_falls_back_on_ours_and_says_so(
    tmp_path, file, old, new, part
):
    name = f"src/tau2/{file}"
    wording = stand_in(tmp_path, FILES | {name: FILES[name].replace(old, new)}).wording
    assert wording.source.endswith(f"duetbench ({part}); src/ was not understood")
    for field in ("agent", "judge", "tools"):
        assert (getattr(wording, field) == getattr(Wording(), field)) == (field == part)


def test_a_folder_with_no_wording_gets_ours(tmp_path):
    files = {name: text for name, text in FILES.items() if name.endswith(".json")}
    assert stand_in(tmp_path, files).wording == Wording()


@pytest.mark.parametrize(("domain", "mode"), REQUESTS)
def test_customer_prompts_are_tau2s_even_without_its_source(official, domain, mode):
    suite, request = official(domain), first_request(domain, mode)
    prompt = views(suite, request["task_id"], mode)["customer"].prompt
    assert prompt == request["user"]["messages"][0]["content"]


@pytest.mark.parametrize(("domain", "mode"), REQUESTS)
@pytest.mark.beside_tau2
def test_prompts_and_tools_are_tau2s_given_a_checkout(official, domain, mode):
    checkout = os.environ.get("DUETBENCH_TEST_TAU2_CHECKOUT")
    need(checkout, "DUETBENCH_TEST_TAU2_CHECKOUT names no tau2-bench v1.0.1 checkout")
    suite, request = official(domain, checkout), first_request(domain, mode)
    assert (suite.release, suite.wording.source) == ("1.0.1", "tau2-bench")
    for side, role in (("agent", "agent"), ("customer", "user")):
        view, sent = views(suite, request["task_id"], mode)[side], request[role]
        assert view.prompt == sent["messages"][0]["content"]
        assert [
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
            for tool in view.tools
        ] == [tool["function"] for tool in sent.get("tools") or ()]
