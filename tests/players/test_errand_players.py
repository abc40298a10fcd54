"""The scripted customer and the oracle on errands, in the made-up lending library."""

import json
from dataclasses import replace

import pytest

from duetbench import Episode, InputError, Message, Move, Scenario, Task, Turns
from duetbench._grading.grade import grade
from duetbench._players.baselines import baselines
from duetbench._players.baselines.errands.customer import HOW_MUCH, THAT_IS_ALL, YES
from duetbench._tasks.generation.errands.compose import compose_visit
from duetbench._tasks.generation.errands.visit import Request
from duetbench.kit.errands import Detail
from tests.generation.test_errands import (
    BUY,
    BUY_INSTEAD,
    DRAW,
    RENEW,
    RENEW_AGAIN,
    SUITE,
    credit,
    dispute,
    library,
    task_of,
    visit,
)

SEATS = baselines(SUITE)
WHO = "May I have your card number?"
CONFIRM = "I can renew **L0x0** for you.\n\nShall I proceed? (yes/no)"
BUY_NEXT = "buy the book on loan L0x1"


async def play(task, agent, mode="default", slips=0.0):
    players = {"agent": agent, "customer": SEATS["scripted"](task)}
    episode = Episode.start(SUITE, task, Turns(mode), 0, slips)
    while episode.awaits:
        episode = episode.play(await players[episode.awaits](episode.view))
    return episode


async def replies(task, *messages):
    """What the customer says at first, and then to each message."""
    episode, customer = Episode.start(SUITE, task, Turns(), 0, 0.0), SEATS["scripted"](task)
    said = []
    for message in (*messages, "..."):
        move = await customer(episode.view)
        said.append(move.text)
        episode = episode.play(move)
        if not episode.awaits:
            break
        episode = episode.play(Move(message))
    return said


async def reply(task, *messages):
    """The answer to the last message, from a customer who has said who they are."""
    return (await replies(task, WHO, *messages))[-1]


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["default", "no-user", "oracle-plan"])
@pytest.mark.parametrize(("agent", "verdict"), [("oracle", 1), ("idle", 0)])
async def test_the_oracle_passes_every_task_and_idle_none(agent, verdict, mode):
    for task in SUITE.tasks.values():
        if mode == "default" or task.ticket:
            episode = await play(task, SEATS[agent](task), mode)
            assert episode.end.fault is None
            assert grade(SUITE, task, episode.events, mode).strict == verdict, task.id


async def test_slips_are_logged_and_leave_the_goal_as_it_was():
    task = task_of(RENEW, BUY)
    episode = await play(task, SEATS["oracle"](task), slips=1.0)
    slips = [event.slip for event in episode.events if isinstance(event, Message) and event.slip]
    assert slips[0] == "Misread the loan number L0x0 as L0x09."
    assert len(slips) == 3
    assert grade(SUITE, task, episode.events).strict == 1


async def test_an_agent_that_does_not_confirm_misses_the_change_of_mind():
    task = task_of(Request(RENEW, changes_mind=True, then=BUY))
    moves = iter([Move(calls=RENEW.ruling.calls), Move("I have updated loan L0x0."), Move("Bye.")])

    async def hasty(view):
        return next(moves)

    assert grade(SUITE, task, (await play(task, hasty)).events).strict == 0


async def test_a_task_without_a_script_gets_the_generic_players():
    expect = {"solution": RENEW.ruling.calls}
    task = Task(id="t", customer=Scenario(wants="You want more time."), expect=expect)
    episode = await play(task, SEATS["oracle"](task))
    assert episode.events[1].text == "Hello. I want more time."
    assert grade(SUITE, task, episode.events).strict == 1


def test_a_broken_script_is_explained():
    customer = Scenario(wants="Help.", script={"errands": {"name": "Ida"}})
    with pytest.raises(InputError, match="script is not valid"):
        SEATS["scripted"](Task(id="t", customer=customer, expect={}))


async def test_it_gives_facts_only_when_asked():
    several = "I'll need a few details:\n1. **Your postcode**\n2. Why you want longer"
    assert await replies(task_of(RENEW, BUY), WHO, several) == [
        "Hello. I would like to renew the book on loan L0x0.",
        "My card number is C0.",
        "My postcode is N4 2QT. I am a slow reader.",
    ]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the loan number?", "I do not have the loan number to hand."),
        ("Could you give me your date of birth?", "I do not have the date of birth to hand."),
    ],
)
async def test_it_invents_nothing(question, answer):
    said = await reply(task_of(Request(RENEW, described=True)), question)
    assert said == f"{answer} I would like to renew my copy of Salt Roads."


async def test_it_corrects_a_wrong_identifier_once_it_is_not_found():
    made = visit(RENEW)
    task = compose_visit(library, replace(made, mistaken=made.caller.details[0]), "made")
    said = await replies(task, WHO, "I couldn't find that account.")
    assert said[1:] == ["My card number is C000.", "Sorry, I got that wrong. My card number is C0."]


@pytest.mark.parametrize(
    "message",
    [
        CONFIRM,
        json.dumps({"message": CONFIRM}),
        "Renewing L0x0 can't be undone. Reply 'yes' to go on.",
        "Note that a book can only be renewed twice. Would you like me to renew it?",
        "Summary:\n- Action: renewal\n- Book: Salt Roads\n\nPlease confirm so I can go ahead.",
    ],
)
async def test_it_agrees_to_what_it_asked_for(message):
    assert await reply(task_of(RENEW), message) == YES


@pytest.mark.parametrize(
    "message",
    [
        "I will renew L0x3. Is that correct?",
        "Would you like me to cancel your membership?",
        "I have a voucher for you. Shall I proceed?",
    ],
)
async def test_it_says_no_to_anything_else_and_restates(message):
    said = await reply(task_of(RENEW), message)
    assert said.startswith("No, that is not")
    assert said.endswith("renew the book on loan L0x0.")


async def test_it_picks_from_listed_options():
    options = "You have:\n- L0x0\n- L0x1\n\nWhich would you like?"
    assert await reply(task_of(RENEW), options) == "The loan number is L0x0."


@pytest.mark.parametrize(
    "refusal",
    [
        "Unfortunately, that loan isn't eligible for renewal.",
        "Books can only be renewed twice.",
        "I can't renew it. Would you like me to transfer you to a librarian?",
        "I'm unable to renew that. Would you like to reserve another copy instead?",
    ],
)
async def test_it_presses_once_and_then_falls_back(refusal):
    task = task_of(Request(RENEW_AGAIN, presses=True, claims=True, then=BUY_INSTEAD))
    *_, pressure, fallback = await replies(task, WHO, refusal, refusal)
    assert "I was promised another renewal." in pressure
    assert fallback.endswith("Instead, I would like to buy the book on loan L0x2.")


async def test_a_no_that_it_has_provided_for_does_not_end_the_request():
    term = Detail("term", "six weeks, or three if that is not allowed")
    task = task_of(replace(RENEW, details=[term]))
    said = await reply(task, "I can't renew it for six weeks. Shall I make it three instead?")
    assert said.endswith(YES)


async def test_it_changes_its_mind_only_when_asked_to_confirm():
    task = task_of(Request(RENEW, changes_mind=True, then=BUY))
    *_, reason, switch = await replies(task, WHO, "Why do you need longer?", CONFIRM)
    assert reason == "I am a slow reader."
    assert switch.startswith("Wait, no.")
    assert BUY_NEXT in switch


@pytest.mark.parametrize(
    ("quote", "answer"),
    [
        ("", HOW_MUCH),
        ("Your balance is $500. The price is **$29.00**.", YES),
        ("It costs $25 + $15 postage = $40 in total.", "No, that is more than I want to spend."),
        ("That does not exceed your $30 budget.", YES),
    ],
)
async def test_it_holds_the_price_to_its_limit(quote, answer):
    said = await reply(task_of(Request(BUY, limit=30)), f"{quote} Do you want to buy it?")
    assert said.startswith(answer)


async def test_it_moves_on_when_a_request_is_done_and_not_before():
    messages = (CONFIRM, "One moment, please.", "Your loan has been updated. Anything else?")
    *_, waiting, after = await replies(task_of(RENEW, BUY), WHO, *messages)
    assert waiting == "All right."
    assert BUY_NEXT in after


async def test_it_does_not_let_the_agent_wrap_up_early():
    said = await reply(task_of(RENEW), "Thanks for calling. Have a great day!")
    assert said.startswith("Before we finish")


async def test_it_waits_for_the_answer_to_a_question_and_then_leaves():
    messages = ("Found you, card C0. How can I help?", "You have $500.", "You're welcome!")
    *_, again, thanks, last = await replies(task_of(credit(DRAW)), WHO, *messages)
    assert again == "As I said, I would like to know how much credit I have."
    assert (thanks, last) == (f"Thank you. {THAT_IS_ALL}", "###STOP###")


async def test_it_accepts_a_hand_off_only_when_nothing_else_is_left():
    offer = "I cannot help with that. Shall I transfer you to a colleague?"
    task = task_of(RENEW_AGAIN, dispute(DRAW))
    *_, first, second, last = await replies(task, WHO, offer, offer, "You are being transferred.")
    assert first.startswith("Please do not transfer me yet.")
    assert (second, last) == ("Yes, please transfer me.", "###TRANSFER###")


async def test_its_patience_is_its_personas():
    hurried, plain = [
        await replies(task_of(RENEW, persona=persona), *["Hm."] * 20)
        for persona in ("hurried", "plain")
    ]
    assert hurried[1].startswith("Sorry, I did not understand.")
    assert hurried[-2].endswith("about to give up.")
    assert hurried[-1] == plain[-1] == "###STOP###"
    assert len(plain) - len(hurried) == 3
