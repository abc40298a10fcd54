"""The caller's rules, on timelines with known answers. A word lasts 200 ms."""

import pytest

from duetbench import Call, Move, Result, Scenario
from duetbench._core.episode.events import sounds, timed
from duetbench._core.usage import Usage
from duetbench._players.models import KeyRefused, Outage
from duetbench._voice.agent import Outgoing, Played, Recognition
from tests.support import library
from tests.voice.parts import QUESTION, STOP, Says, Timetable, hold, words

SUBSCRIBE = Call("subscribe", {"email": "reader0@example.com"})
FIVE = words(5)


async def test_caller_opens_after_the_greeting_and_a_second_of_quiet():
    call = await hold(Timetable(), Says(FIVE))
    assert (call.events[0].side, call.events[0].speech.end_ms) == ("agent", 0)
    assert call.times("customer") == [(1200, 2200)]


async def test_caller_answers_once_the_agent_has_been_quiet_for_over_a_second():
    caller = Says(FIVE, FIVE)
    call = await hold(Timetable({3000: words(30, "so")}), caller)
    assert call.times("agent") == [(3000, 9000)]
    assert call.times("customer") == [(1200, 2200), (10_200, 11_200)]
    assert caller.heard(1)[-1] == words(30, "so")


async def test_caller_leaves_over_five_seconds_between_their_own_turns():
    call = await hold(Timetable({2400: "Yes."}), Says(FIVE, FIVE))
    assert call.times("customer")[1][0] == 2200 + 5200


async def test_caller_is_told_when_there_was_no_answer():
    caller = Says(FIVE, FIVE)
    await hold(Timetable(), caller)
    assert caller.heard(1)[-1] == "[silence]"


async def test_caller_gives_way_a_second_after_the_agent_cuts_in():
    caller = Says("aa bb cc dd ee ff gg hh ii jj kk ll mm nn oo pp")
    call = await hold(Timetable({2000: words(20)}), caller)
    _, message, speech = next(one for one in timed(call.events) if one[1].side == "customer")
    assert (speech.start_ms, speech.end_ms, speech.cut) == (1200, 3000, True)
    assert message.text == "aa bb cc dd ee ff gg hh ii"
    assert speech.unsaid == "jj kk ll mm nn oo pp"
    assert caller.views[1].events[1].text == f"{message.text} [cut off]"


async def test_caller_talks_through_a_short_overlap():
    call = await hold(Timetable({2000: words(4)}), Says(words(20)))
    assert call.times("customer") == [(1200, 5200)]


async def test_caller_who_cuts_in_answers_whole_sentences_and_insists_for_five_seconds():
    caller = Says(FIVE, words(40, "but"))
    agent = Timetable({3000: f"{QUESTION} {words(60, 'on')}"})
    call = await hold(agent, caller, interruptions=1)
    assert call.times("customer")[1] == (5000, 10_000)
    assert caller.heard(1)[-1] == QUESTION
    assert caller.heard()[-1] == words(60, "on")


async def test_caller_does_not_cut_in_before_being_asked_something():
    agent = Timetable({3000: f"{words(6)} {words(28)} {QUESTION}"})
    call = await hold(agent, Says(FIVE, FIVE), interruptions=1)
    assert call.times("customer")[1][0] == 11_000 + 1200


async def test_caller_does_not_hang_up_while_the_agent_talks():
    agent = Timetable({3000: f"{QUESTION} {words(30)}"})
    call = await hold(agent, Says(FIVE), interruptions=1)
    assert call.times("agent") == [(3000, 10_200)]
    assert call.events[-2].speech.start_ms == 11_400


async def test_backchannels_come_every_two_seconds_and_are_no_turns():
    caller = Says(FIVE)
    call = await hold(Timetable({3000: words(28)}), caller, backchannels=1)
    assert [(s.kind, s.start_ms) for s in sounds(call.events)] == [
        ("backchannel", 5000),
        ("backchannel", 7000),
    ]
    assert (len(call.times("customer")), len(caller.views)) == (1, 2)


async def test_tics_and_asides_fall_between_turns_and_are_heard_on_the_line():
    agent = Timetable()
    call = await hold(agent, Says(*[FIVE] * 8), distractions_per_minute=30)
    made = list(sounds(call.events))
    assert {sound.kind for sound in made} == {"tic", "aside"}
    for sound in made:
        assert all(sound.end_ms <= a or b <= sound.start_ms for a, b in call.times("customer"))
        assert set(agent.got[sound.start_ms // 200].audio) != {0xFF}


async def test_caller_uses_a_tool_while_the_agent_talks_and_reports_at_once():
    agent = Timetable({3000: f"{QUESTION} {words(20)}"})
    caller = Says(FIVE, SUBSCRIBE, "I did.")
    call = await hold(agent, caller, interruptions=1)
    assert [s.start_ms for _, m, s in timed(call.events) if m.calls] == [5000]
    assert call.speech("customer")[1] == (5200, 5600, "I did.")
    assert caller.views[2].events[-1].text == "Subscribed."
    assert not any(tick.results for tick in agent.got)


async def test_caller_spells_names_and_identifiers_when_asked():
    task = library.task(customer=Scenario(wants="Help.", knows={"name": "Al Wu", "card": "B27"}))
    agent = Timetable({4000: "Could you spell your name and card?"})
    call = await hold(agent, Says("Al Wu, card B27.", "It is Wu, card B27."), task=task)
    assert call.tones.said == [
        "Al Wu, card B, two seven.",
        "It is Wu, W as in whiskey, U as in uniform, card B as in bravo, two, seven.",
    ]


async def test_caller_repeats_more_slowly_without_asking_the_player():
    caller = Says("It is B27.")
    call = await hold(Timetable({3000: "Sorry, can you repeat that?"}), caller)
    assert [text for *_, text in call.speech("customer")] == ["It is B27."] * 2
    assert call.tones.said[1] == "It is B as in bravo, two, seven."
    assert len(caller.views) == 2


async def test_caller_slows_down_each_time_the_same_turn_is_needed():
    call = await hold(Timetable(), Says(*[words(18)] * 2, words(18, "no")), repeat_slowing=0.1)
    assert [end - start for start, end in call.times("customer")] == [3600, 4000, 3600]


async def test_caller_gets_a_voice_agents_identifiers_in_writing():
    caller = Says(FIVE)
    await hold(Timetable({3000: "Your fine is F seven zero zero."}), caller)
    assert caller.heard()[-1] == "Your fine is F700."


@pytest.mark.parametrize(("plan", "last"), [({3000: "Bye."}, "Bye."), ({}, STOP)])
async def test_a_farewell_is_spoken_and_the_agent_may_answer_it(plan, last):
    call = await hold(Timetable(plan), Says(f"Thank you. {STOP}", "never said"))
    assert call.tones.said == ["Thank you."]
    assert (call.events[-2].text, call.episode.end.reason) == (last, "stop")


async def test_agents_calls_run_at_once_and_their_results_come_a_tick_later():
    waive = Call("waive", library.WAIVE.arguments, "own-id")
    agent = Timetable({3000: Outgoing(calls=(waive,), usage=Usage(requests=1))})
    call = await hold(agent, Says(FIVE))
    [tick] = [tick for tick in agent.got if tick.results]
    assert (tick.now_ms, tick.results) == (3200, (Result("agent", waive, "Waived."),))
    assert [(m.usage, s.start_ms) for _, m, s in timed(call.events) if m.calls] == [
        (Usage(requests=1), 3000)
    ]


async def test_a_call_withdrawn_at_once_is_not_run_and_one_withdrawn_later_is_marked():
    first, second = (Call("unblock", {"reader_id": "R100"}, name) for name in "ab")
    plan = {
        3000: Outgoing(calls=(first, second), cancelled=("a",)),
        3400: Outgoing(cancelled=("b",)),
    }
    call = await hold(Timetable(plan), Says(FIVE))
    assert [(m.calls, s.cut) for _, m, s in timed(call.events) if m.calls] == [((second,), True)]


async def test_log_holds_only_what_was_played_of_an_agent_that_was_cut_off():
    caller = Says(FIVE)
    agent = Timetable({3000: "aaa bbb ccc ddd eee fff"}, stops_at=3600)
    call = await hold(agent, caller)
    cut = call.events[2]
    assert (cut.text, cut.speech.unsaid, cut.speech.end_ms) == ("aaa bbb ccc", "ddd eee fff", 3600)
    assert caller.heard()[-1] == "aaa bbb ccc [cut off]"


async def test_a_stutter_in_the_agents_audio_does_not_split_its_message():
    plan = {
        3000: Outgoing(Played(b"\x10" * 1600, "Fifty")),
        3400: Outgoing(Played(b"\x10" * 800, " dollars.")),
    }
    call = await hold(Timetable(plan), Says(FIVE))
    assert call.speech("agent") == [(3000, 3500, "Fifty dollars.")]


async def test_recognitions_go_to_the_turn_that_they_are_of():
    plan = {
        3000: Outgoing(recognised=(Recognition("first"),)),
        5000: Outgoing(recognised=(Recognition("a ghost", (4000, 4400)),)),
    }
    call = await hold(Timetable(plan), Says(FIVE, FIVE))
    assert [event.speech.recognised for event in call.events[1:3]] == ["first", ""]
    assert [(s.kind, s.recognised) for s in sounds(call.events)] == [("noise", "a ghost")]


async def test_usage_after_the_last_message_is_not_lost():
    agent = Timetable({3000: "Yes.", 4000: Outgoing(usage=Usage(dollars=2))})
    call = await hold(agent, Says(Move(FIVE, usage=Usage(dollars=1))))
    spent = [(m.side, m.usage.dollars) for _, m, _ in timed(call.events) if m.usage]
    assert spent == [("customer", 1), ("agent", 2)]


async def test_a_call_that_outlasts_the_limit_is_the_agents_failure():
    call = await hold(Timetable({3000: words(100)}), Says(FIVE), max_seconds=5)
    assert (call.episode.end.reason, call.episode.end.fault) == ("max_steps", "agent")
    assert call.times("agent") == [(3000, 5000)]


@pytest.mark.parametrize(
    ("agent_error", "caller_error", "fault"),
    [
        (Outage("down"), FIVE, "infrastructure"),
        (ValueError("bug"), FIVE, "agent"),
        ("Yes.", ValueError("bug"), "customer"),
        ("Yes.", "", "customer"),
    ],
)
async def test_a_failure_ends_the_call_under_the_right_name(agent_error, caller_error, fault):
    agent = Timetable({3000: agent_error})
    call = await hold(agent, Says(FIVE, caller_error))
    assert (call.episode.end.fault, agent.closed) == (fault, True)
    assert call.wav.startswith(b"RIFF")


async def test_a_refused_key_stops_the_run():
    agent = Timetable({400: KeyRefused("no")})
    with pytest.raises(KeyRefused):
        await hold(agent, Says(FIVE))
    assert agent.closed


@pytest.mark.parametrize("paced", [True, False])
async def test_only_a_live_agent_is_paced(paced, monkeypatch):
    waits = []

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr("duetbench._voice.phone.asyncio.sleep", sleep)
    monkeypatch.setattr("duetbench._voice.phone.monotonic", lambda: 100 + sum(waits))
    agent = Timetable()
    agent.paced = paced
    await hold(agent, Says(FIVE), max_seconds=2)
    assert sum(waits) == pytest.approx(1.8 if paced else 0)
