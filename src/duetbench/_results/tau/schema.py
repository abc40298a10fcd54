"""The parts of tau2-bench's results format that we read. Other fields are ignored."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from duetbench._core.episode.events import Mode
from duetbench._core.text import encodable

UNOFFICIAL = "duetbench-"
"""What the domain's name starts with in our export of any other suite."""

AGENTS: dict[Mode, str] = {
    "default": "llm_agent",
    "no-user": "llm_agent_solo",
    "oracle-plan": "llm_agent_gt",
}
"""What tau2-bench calls the agent of each mode."""

LATER_FIELDS = (
    "language",
    "language_tasks",
    "language_context",
    "communicate_scoring",
    "semantic_communicate",
    "domain_tools_version",
    "benchmark",
)
"""What tau2-bench 2.0 records and 1.0.1 never did. No file states its version."""

# Only these are read, because tau2-bench saves API keys among a model's arguments.
_PARAMETERS = (
    "temperature",
    "top_p",
    "top_k",
    "max_tokens",
    "max_completion_tokens",
    "reasoning_effort",
    "reasoning",
    "thinking",
    "verbosity",
    "tool_choice",
    "parallel_tool_calls",
)


def _storable(value: Any) -> Any:
    """Models now and then write half a surrogate pair, which no UTF-8 file can hold."""
    return encodable(value) if isinstance(value, str) else value


Text = Annotated[str, BeforeValidator(_storable)]
Requestor = Literal["assistant", "user"]


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)


class TauCall(_Part):
    id: Text | None = None
    name: Text
    arguments: Any = None
    requestor: Requestor | None = None


class Tokens(_Part):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Insert(_Part):
    """A cough, or words for someone else."""

    text: Text = ""
    type: Text = "vocal_tic"


class Effects(_Part):
    speech_insert: Insert | None = None


class TurnAction(_Part):
    action: Text | None = None


class TauMessage(_Part):
    role: Literal["system", "assistant", "user", "tool"]
    content: Text | None = None
    tool_calls: list[TauCall] | None = None
    tool_messages: list["TauMessage"] | None = None
    error: bool = False
    cost: float | None = None
    usage: Tokens | None = None


class Chunk(TauMessage):
    """What one side of a voice call sends in one tick."""

    utterance_ids: list[str] | None = None
    contains_speech: bool = True
    turn_taking_action: TurnAction | None = None
    source_effects: Effects | None = None


class Tick(_Part):
    """A moment of a voice call."""

    tick_id: int | None = None
    tick_duration_seconds: Annotated[float, Field(ge=0, le=60)] | None = None
    agent_chunk: Chunk | None = None
    user_chunk: Chunk | None = None
    agent_tool_calls: list[TauCall] = []
    user_tool_calls: list[TauCall] = []
    agent_tool_results: list[TauMessage] = []
    user_tool_results: list[TauMessage] = []


class TauJudgment(_Part):
    nl_assertion: Text
    met: bool
    justification: Text = ""


class RewardInfo(_Part):
    reward: float | None = None
    nl_assertions: list[TauJudgment] | None = None


class OwnRuling(_Part):
    statement: Text
    holds: bool
    reason: Text = ""


class OwnGrade(_Part):
    judgments: list[OwnRuling] = []


class SimulationInfo(_Part):
    duetbench: OwnGrade | None = None


class Simulation(_Part):
    id: Text = ""
    task_id: Text
    trial: int | None = None
    seed: int | None = None
    termination_reason: Text
    messages: list[TauMessage] | None = None
    ticks: list[Tick] | None = None
    reward_info: RewardInfo | None = None
    duration: float | None = None
    agent_cost: float | None = None
    user_cost: float | None = None
    info: SimulationInfo | None = None


def _parameters(arguments: Any) -> dict[str, Any]:
    given = arguments if isinstance(arguments, dict) else {}
    return {name: given[name] for name in _PARAMETERS if name in given}


class Participant(_Part):
    implementation: Text | None = None
    llm: Text | None = None
    llm_args: Annotated[dict[str, Any], BeforeValidator(_parameters)] = {}
    global_simulation_guidelines: Any = None
    persona_config: Any = None


class Environment(_Part):
    domain_name: Text
    policy: Any = None


class AudioNative(_Part):
    provider: Text | None = None
    model: Text | None = None


class Info(_Part):
    git_commit: Text | None = None
    num_trials: int | None = None
    max_steps: int | None = None
    max_errors: int | None = None
    seed: int | None = None
    agent_info: Participant
    user_info: Participant
    environment_info: Environment
    retrieval_config: Text | None = None
    speech_complexity: Text | None = None
    audio_native_config: AudioNative | None = None
    duetbench: dict[str, Any] | None = None
    """In our own export, the run's `run.json`."""

    @property
    def mode(self) -> Mode:
        """Variants add to an agent's name. Whatever its name, only a solo agent has no user."""
        agent = self.agent_info.implementation or ""
        if self.user_info.implementation == "dummy_user" or agent.startswith(AGENTS["no-user"]):
            return "no-user"
        return "oracle-plan" if agent.startswith(AGENTS["oracle-plan"]) else "default"
