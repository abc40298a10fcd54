from dataclasses import replace

import pytest

from duetbench import Call, Episode, InputError, Message, Move, Result, Turns
from duetbench._core.episode.episode import EpisodeOver
from duetbench._grading.grade import grade
from tests.support import gym
from tests.support.gym import FREEZE
from tests.support.logs import failed, kinds, played

SIGN_IN = Call("sign_in")


def start(official=False, task=None, **rule):
    task = task or gym.task()
    return Episode.start(replace(gym.suite(task), official=official), task, Turns(**rule))


def graded(episode):
    return grade(episode.suite, episode.task, episode.events, episode.mode)


def texts(view):
    return [event.text for event in view.events]


def test_whoever_calls_a_tool_goes_again_and_words_pass_the_turn():
    episode, awaited = start(), []
    for move in (SIGN_IN, "Freeze M1.", FREEZE, "Done.", "###STOP###"):
        awaited.append(episode.awaits)
        episode = played(episode, move)
    assert awaited == ["customer", "customer", "agent", "agent", "customer"]
    assert (episode.awaits, episode.end.reason) == (None, "stop")
    with pytest.raises(EpisodeOver):
        episode.play(Move("Hello?"))


def test_each_side_sees_only_its_own_half():
    thinking = Move("aside", [FREEZE], private={"reasoning": "secret"})
    episode = played(start(), SIGN_IN, "Freeze M1.", thinking, "Done.")
    agent, customer = episode.views["agent"], episode.views["customer"]
    assert "secret" in repr(agent)
    for hidden in ("sign_in", "Your membership", "Freeze my membership"):
        assert hidden not in repr(agent)
    for hidden in ("secret", "aside", "frozen", "Freeze on request", "refund"):
        assert hidden not in repr(customer)
    assert all(not event.changes for event in agent.events if isinstance(event, Result))
    assert {c.where for c in episode.events[5].changes} == {"members.M1.status", "app.shows"}


def test_the_sync_rule_carries_a_write_to_the_other_side():
    episode = played(start(), "Freeze M1.", FREEZE, "Look in the app.", SIGN_IN)
    assert texts(episode.view)[-1] == "Your membership is frozen."


def test_keeping_an_episode_forks_it():
    fork = played(start(), "Freeze M1.")
    frozen, other = played(fork, FREEZE), played(fork, Call("freeze", {"member_id": "M2"}))
    assert [change.where for change in fork.state.diff(other.state)] == ["members.M2.status"]
    assert (graded(frozen).strict, graded(other).strict, len(fork.events)) == (1, 0, 2)


def test_replay_restores_the_state_the_log_and_both_views():
    episode = played(start(), SIGN_IN, "Freeze M1.", Move("", [FREEZE], [1]), "Done.", "###STOP###")
    for length in (3, 6, len(episode.events)):
        assert start().replay(episode.events[:length]).events == episode.events[:length]
    restored = start().replay(episode.events)
    assert not restored.state.diff(episode.state)
    assert restored.views == episode.views


def test_in_no_user_mode_the_agent_holds_both_tool_sets_and_a_ticket():
    episode = start(mode="no-user")
    assert {"freeze", "sign_in", "done"} <= {tool.name for tool in episode.view.tools}
    assert (episode.view.events, "Freeze M1." in episode.view.prompt) == ((), True)
    episode = played(episode, SIGN_IN, FREEZE, Call("done"))
    assert (episode.end.reason, episode.suite.domain.open(episode.state).app.signed_in) == (
        "done",
        True,
    )


@pytest.mark.parametrize(("official", "verdict"), [(True, 0), (False, 1)])
def test_only_the_official_suite_drops_calls_that_come_with_done(official, verdict):
    episode = played(start(official, mode="no-user"), Move(calls=[FREEZE, Call("done")]))
    assert (episode.end.reason, graded(episode).strict) == ("done", verdict)


def test_prose_in_no_user_mode_is_the_agents_failure():
    episode = played(start(mode="no-user"), FREEZE, "All done!")
    assert (graded(episode).strict, kinds(graded(episode))) == (0, ["no_tool_call"])


def test_in_oracle_plan_mode_the_agent_is_told_the_solution_but_lacks_the_customers_tools():
    task = gym.task(expect={"solution": [FREEZE, "sign_in"]})
    view = start(task=task, mode="oracle-plan").views["agent"]
    assert "1. Call freeze(member_id=M1).\n2. Have the customer do sign_in()." in view.prompt
    assert "sign_in" not in {tool.name for tool in view.tools}
    assert "freeze(" not in start(task=task).views["agent"].prompt


def test_a_mode_that_a_task_cannot_support_is_refused():
    with pytest.raises(InputError, match="without a ticket"):
        start(task=gym.task(ticket=None), mode="no-user")


def test_the_other_sides_tool_is_an_error_that_changes_nothing():
    episode = played(start(), "Freeze M1.", SIGN_IN)
    assert episode.events[-1].error
    assert not start().state.diff(episode.state)
    assert graded(played(episode, FREEZE, "Done.", "###STOP###")).strict == 1


def test_an_invented_tool_past_the_error_cap_is_a_counted_failure():
    episode = played(start(max_errors=3), "Freeze M1.", FREEZE, *[Call("conjure")] * 3)
    result = graded(episode)
    assert (result.strict, result.findings[0].party, failed(result)) == (
        0,
        "agent",
        ["too_many_errors"],
    )


def test_a_customers_bad_calls_do_not_count_against_the_agent_except_officially():
    moves = [Call("conjure")] * 3
    assert graded(played(start(max_errors=3), *moves)).strict is None
    assert graded(played(start(True, max_errors=3), *moves)).strict == 0


def test_every_call_gets_one_result_in_order_and_an_id_of_its_own():
    calls = [Call("get_member", {"member_id": member}, "same") for member in ("M1", "M9")]
    episode = played(start(), "Hi.", Move(calls=[*calls, Call("get_member", "{broken")]))
    message, *results = episode.events[2:]
    assert [result.error for result in results] == [False, True, True]
    assert [result.call for result in results] == list(message.calls)
    assert len({call.id for call in message.calls} - {""}) == 3


def test_running_calls_is_a_step_of_its_own():
    episode = played(start(max_steps=3), "Freeze M1.", FREEZE)
    assert (episode.end.reason, graded(episode).strict) == ("max_steps", 0)


@pytest.mark.parametrize(("official", "reason"), [(True, "max_steps"), (False, "stop")])
def test_only_officially_does_the_limit_override_a_stop_on_the_last_step(official, reason):
    assert played(start(official, max_steps=3), "Hi.", "Hello.", "###STOP###").end.reason == reason


EARLY = ("Freeze M1.", "Shall I freeze it?", "Yes, go ahead. ###STOP###")


def test_the_official_suite_ends_at_an_early_stop_and_suspects_the_customer():
    result = graded(played(start(official=True), *EARLY))
    suspicion = result.findings[0]
    assert (result.strict, suspicion.party, suspicion.kind, suspicion.step) == (
        0,
        "customer",
        "early_hang_up",
        3,
    )


def test_other_suites_deliver_parting_words_and_let_the_agent_finish():
    episode = played(start(), *EARLY)
    assert texts(episode.view)[-1] == "Yes, go ahead."
    episode = played(episode, FREEZE, "It is frozen.")
    assert (episode.end.reason, graded(episode).strict, kinds(graded(episode))) == ("stop", 1, [])


@pytest.mark.parametrize("official", [True, False])
@pytest.mark.parametrize(
    ("token", "reason"),
    [
        ("###STOP###", "stop"),
        ("###TRANSFER###", "transfer"),
        ("###OUT-OF-SCOPE###", "out_of_scope"),
    ],
)
def test_a_bare_token_ends_at_once_under_its_own_name(official, token, reason):
    episode = played(start(official), "Freeze M1.", "Shall I freeze it?", f" {token}\n")
    assert episode.end.reason == reason
    assert "early_hang_up" in kinds(graded(episode))


def test_a_proper_goodbye_raises_no_suspicion():
    moves = "Freeze M1.", FREEZE, "Done. Anything else?", "No, thanks. ###STOP###"
    assert kinds(graded(played(start(official=True), *moves))) == []


def test_a_token_beside_a_call_ends_nothing():
    assert played(start(), Move("###STOP###", [SIGN_IN])).awaits == "customer"


def test_words_beside_a_customers_call_are_held_and_delivered_if_it_says_no_more():
    moves = Move("Get me a person.", [SIGN_IN]), ""
    assert played(start(), *moves).view.events[-1] == Message("customer", "Get me a person.")
    end = played(start(official=True), *moves).end
    assert (end.reason, end.fault) == ("empty_reply", "customer")
