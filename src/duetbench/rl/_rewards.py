"""What an episode that is over is worth to each learner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from duetbench._core.episode.episode import Episode
from duetbench._core.episode.events import End, Message
from duetbench._core.errors import InputError
from duetbench._core.world.domain import ToolCrash
from duetbench._core.world.tools import Side
from duetbench._grading.grade import grade, statements_for
from duetbench._grading.verdict import Finding, Grade, Judgment, WrongField
from duetbench._players.judge import JudgeResult, judge
from duetbench._players.models.chat import Misconfigured, Model
from duetbench._runs.attempt import redacted, unjudged
from duetbench.rl._fidelity import errors, lapses
from duetbench.rl._progress import progress

Status = Literal["running", "finished", "truncated", "outage"]


@dataclass(frozen=True, slots=True)
class Feedback:
    """How a rollout stands for one learner, and why."""

    status: Status
    reward: float | None = None
    """From 0 to 1. None while it is running, and after an outage."""
    components: Mapping[str, float] = field(default_factory=dict)
    """The agent's `strict`, `progress` and `conduct`, or the customer's `audit` and `engaged`."""
    findings: tuple[Finding, ...] = ()
    wrong_fields: tuple[WrongField, ...] = ()


@dataclass(frozen=True, slots=True)
class Settled:
    """Each learner's feedback, and the grade that it rests on."""

    feedback: Mapping[Side, Feedback]
    grade: Grade
    hearing: JudgeResult = field(default_factory=JudgeResult)


@dataclass(frozen=True, slots=True)
class Rewards:
    """Who is paid, and for what."""

    learners: tuple[Side, ...]
    judge: Model | None
    progress_weight: float
    conduct_weight: float

    async def settle(self, episode: Episode) -> Settled:
        verdicts, hearing = await _graded(episode, self.judge)
        feedback: dict[Side, Feedback] = {}
        if "agent" in self.learners:
            weights = self.progress_weight, self.conduct_weight
            feedback["agent"] = _for_agent(episode, verdicts, *weights)
        if "customer" in self.learners:
            feedback["customer"] = _for_customer(episode, verdicts)
        return Settled(feedback, verdicts, hearing)

    def cancelled(self) -> Settled:
        stopped = Finding("infrastructure", "interrupted", None, "The step was cancelled.")
        feedback = dict.fromkeys(self.learners, Feedback("outage"))
        return Settled(feedback, Grade(None, findings=(stopped,)))


def agent_had_a_turn(episode: Episode) -> bool:
    """If not, the verdict says nothing about it."""
    heard = (e for e in episode.views["agent"].events if isinstance(e, Message))
    return episode.mode == "no-user" or any(event.side == "customer" for event in heard)


async def _graded(episode: Episode, model: Model | None) -> tuple[Grade, JudgeResult]:
    """The judge is asked only if it can still decide, so a losing agent cannot break it."""
    suite, task, mode = episode.suite, episode.task, episode.mode

    def given(judgments: Sequence[Judgment] = ()) -> Grade:
        return redacted(grade(suite, task, episode.events, mode, judgments, just_played=True))

    statements = statements_for(suite, task, mode) if model and not _end(episode).fault else ()
    if not (model and statements and given([Judgment(one, True) for one in statements]).strict):
        return given(), JudgeResult()
    try:
        hearing = await judge(model, suite.wording, episode.events, statements)
    except Misconfigured as error:
        raise InputError(str(error)) from None
    return unjudged(hearing.problem) if hearing.problem else given(hearing.judgments), hearing


def _for_agent(
    episode: Episode, verdicts: Grade, progress_weight: float, conduct_weight: float
) -> Feedback:
    if verdicts.strict is None and not _broke_the_grader(episode, verdicts):
        return Feedback("outage", findings=verdicts.findings)
    if not agent_had_a_turn(episode):
        left = Finding("customer", "early_hang_up", None, "The agent never got a turn.")
        return Feedback("outage", findings=(left,))
    strict, kept_rules = float(verdicts.strict or 0), float(verdicts.conduct != 0)
    try:
        done = strict or progress(episode)
    except ToolCrash:
        done = 0.0
    # Conduct only ever takes away, or an agent would be paid for doing nothing.
    reward = (strict + progress_weight * (done - strict)) * (1 - conduct_weight * (1 - kept_rules))
    return Feedback(
        _status(episode),
        0.0 if _end(episode).fault else reward,
        {"strict": strict, "progress": done, "conduct": kept_rules},
        verdicts.findings,
        verdicts.wrong_fields,
    )


def _for_customer(episode: Episode, verdicts: Grade) -> Feedback:
    findings = tuple(errors(episode, verdicts))
    if _end(episode).fault == "customer":
        return Feedback("finished", 0.0, {"audit": 0.0, "engaged": 0.0}, findings)
    if verdicts.strict is None:
        return Feedback("outage", findings=verdicts.findings)
    # Not by whether an error was critical, which depends on how the agent coped with it.
    audit = 0.5 ** len(findings)
    lapsed = lapses(episode, verdicts)
    components = {"audit": audit, "engaged": float(not lapsed)}
    reward = 0.0 if lapsed else audit
    return Feedback(
        _status(episode), reward, components, (*lapsed, *findings), verdicts.wrong_fields
    )


def _broke_the_grader(episode: Episode, verdicts: Grade) -> bool:
    """Whether the domain's checks crash on the state that was made, but not on the first."""
    if not _end(episode).gradable or all(f.kind != "tool_crash" for f in verdicts.findings):
        return False
    return grade(episode.suite, episode.task, (), episode.mode).strict is not None


def _status(episode: Episode) -> Status:
    return "truncated" if _end(episode).reason == "max_steps" else "finished"


def _end(episode: Episode) -> End:
    assert episode.end, "only an episode that is over is rewarded"
    return episode.end
