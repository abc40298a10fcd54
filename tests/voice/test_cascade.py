"""A text agent on the phone, with tones for speech. A word lasts 200 ms."""

from itertools import count

import pytest

from duetbench import Call, Move
from duetbench._core.episode.events import sounds, timed
from duetbench._core.usage import Usage
from duetbench._domains.catalog import suite_of
from duetbench._grading.grade import grade
from duetbench._players.baselines import baselines
from duetbench._players.model import ModelPlayer
from duetbench._players.models import connect
from tests.support import library
from tests.support.chat_server import ChatServer
from tests.support.running import script
from tests.voice.parts import QUESTION, Says, Tones, hold, words

FIVE = words(5)
LONG = f"{QUESTION} {words(30, 'bb')}"


async def test_reply_follows_the_silence_and_a_fixed_time_for_each_move():
    agent = Says(Call("find_reader", {"email": "x"}), "Yes.")
    call = await hold(agent, Says(FIVE), silence_ms=600, think_ms=1000)
    assert [s.start_ms for _, m, s in timed(call.events) if m.calls] == [2200 + 600 + 1000]
    assert call.times("agent") == [(3800 + 200 + 1000, 5200)]
    assert agent.views[1].events[-1].text == "[]"


async def test_measured_thinking_puts_real_time_on_the_clock(monkeypatch):
    monkeypatch.setattr("duetbench._voice.cascade.monotonic", count().__next__)
    call = await hold(Says("Yes."), Says(FIVE), think_ms="measured")
    assert call.times("agent")[0][0] == 2200 + 800 + 1000 + 1000  # Recognition, and then the move.


async def test_agent_gets_what_was_recognised_and_never_what_was_said():
    agent = Says("Yes.")
    tones = Tones(lambda heard: heard.replace("seven", "eleven"))
    call = await hold(agent, Says("Fine F700, of $18.40."), tones=tones)
    assert tones.said[0] == "Fine F, seven zero zero, of 18 dollars and 40 cents."
    assert agent.heard() == ["Fine F1100, of $18.40."] == [call.events[1].speech.recognised]
    assert "phone call" in agent.views[0].prompt


async def test_after_a_barge_in_the_agent_knows_only_what_was_heard():
    agent = Says(Move(LONG, private={"content": LONG}), "Sure.")
    call = await hold(agent, Says(FIVE, words(8, "no")), interruptions=1)
    start, end, heard = call.speech("agent")[0]
    assert (start, call.times("customer")[1][0], end) == (3400, 5400, 6000)
    assert heard == f"{QUESTION} bb bb bb bb bb bb"
    own = agent.views[1].events[-2]
    assert (own.text, own.private) == (f"{heard} [cut off]", None)
    assert agent.heard()[-1] == words(8, "no")


async def test_an_agent_that_keeps_its_own_history_is_told_where_it_was_cut_off():
    class Stateful(Says):
        async def __aenter__(self):
            self.entered = True

        async def __aexit__(self, *_):
            self.entered = False

    agent = Stateful(LONG, "Sure.")
    call = await hold(agent, Says(FIVE, words(8, "no")), interruptions=1)
    assert f'heard only: "{call.speech("agent")[0][2]}"' in agent.heard()[-1]
    assert agent.entered is False


async def test_agent_talks_through_backchannels():
    agent = Says(LONG)
    call = await hold(agent, Says(FIVE), backchannels=1)
    assert len(list(sounds(call.events))) == 3
    assert ([text for *_, text in call.speech("agent")], len(agent.views)) == ([LONG], 1)


async def test_after_a_false_alarm_the_agent_takes_its_sentence_up_again():
    agent, tones = Says(LONG), Tones(lambda heard: "" if "no" in heard else heard)
    caller = Says(FIVE, words(4, "no"))
    call = await hold(agent, caller, tones=tones, interruptions=1)
    assert [text for *_, text in call.speech("agent")][1:] == [words(30, "bb")]
    assert len(agent.views) == 1


async def test_a_turn_longer_than_the_recogniser_takes_arrives_whole():
    agent, said = Says("Yes."), [words(50, word) for word in ("aa", "bb", "cc", "dd")]
    await hold(agent, Says(" ".join(said)))
    [heard] = agent.heard()
    assert all(sentence in heard for sentence in said)


async def test_an_empty_reply_is_the_agents_failure_and_its_cost_is_kept():
    call = await hold(Says(Move(usage=Usage(dollars=1))), Says(FIVE))
    assert (call.episode.end.reason, call.episode.end.fault) == ("empty_reply", "agent")
    assert [m.usage for _, m, _ in timed(call.events) if m.usage] == [Usage(dollars=1)]


async def test_a_caller_who_listens_gets_the_agents_words_through_recognition():
    caller, tones = Says(FIVE), Tones(lambda heard: heard.replace("18", "80"))
    call = await hold(Says("You owe $18.40."), caller, tones=tones, customer_listens=True)
    assert caller.heard()[-1] == "You owe $80.40." == call.events[2].speech.recognised


async def test_a_users_domain_is_played_and_graded():
    call = await hold(Says(library.WAIVE, "Waived."), Says("Please waive it."))
    verdicts = grade(call.episode.suite, call.episode.task, call.events)
    assert (verdicts.strict, verdicts.measures["word_error"]) == (1, (0, 3))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("domain", "agent"), [("telecom", "playbook"), ("retail", "oracle"), ("airline", "oracle")]
)
async def test_baselines_solve_builtin_tasks_with_perfect_hearing(domain, agent):
    suite = suite_of(domain, "builtin", None, None)
    seats = baselines(suite)
    for task in suite.select()[-2:]:
        call = await hold(seats[agent](task), seats["scripted"](task), suite=suite, task=task)
        assert grade(suite, task, call.events).strict == 1, task.id


async def test_models_play_both_seats_and_the_agents_model_never_sees_unheard_words():
    replies = {"agent": [LONG, "Sure."], "customer": [FIVE, words(8, "no"), "###STOP###"]}
    with ChatServer(script(**replies)) as server:
        models = [
            connect(role, role=role, url=server.url, args={}, env={}, warn=print)
            for role in replies
        ]
        call = await hold(*map(ModelPlayer, models), interruptions=1)
        for model in models:
            await model.close()
    last = [request.body for request in server.requests if request.body["model"] == "agent"][-1]
    assert [message["content"] for message in last["messages"][2:]] == [
        FIVE,
        f"{call.speech('agent')[0][2]} [cut off]",
        words(8, "no"),
    ]
    assert sum(message.usage.replies for _, message, _ in timed(call.events) if message.usage) == 5
