import pytest

from duetbench import Call, Episode, InputError, Move, Suite, Turns
from duetbench._grading.english.facts import told
from duetbench._grading.grade import grade
from duetbench._grading.verdict import WrongField
from duetbench._tasks.checks.solutions import require_sound
from tests.support import gym
from tests.support.gym import FREEZE
from tests.support.logs import failed, graded, played

LOOK = Call("get_member", {"member_id": "M1"})
HAND_OFF = Call("call_manager", {"summary": "A member wants something."})


def verdict(expect, *steps):
    task = gym.task(expect=expect)
    return graded(gym.suite(task), task, *steps)


def refund(amount):
    return Call("refund", {"payment_id": "P1", "amount": amount})


def enrol(*classes):
    return Call("enrol", {"member_id": "M1", "classes": list(classes)})


def test_a_failure_names_the_field_and_the_step_that_changed_it():
    result = verdict({"solution": [refund(10)]}, LOOK, refund(15))
    assert result.wrong_fields == (WrongField(("payments", "P1", "refunded"), 10, 15),)
    _, finding = result.findings
    assert (finding.kind, finding.step) == ("wrong_change", 4)
    assert finding.detail == "payments.P1.refunded is 15, expected 10 (refund)"


def test_damage_outside_the_goal_fails():
    result = verdict({"solution": [FREEZE]}, FREEZE, Call("freeze", {"member_id": "M2"}))
    assert [change.where for change in result.wrong_fields] == ["members.M2.status"]


@pytest.mark.parametrize(
    ("solution", "steps", "passes"),
    [
        ([refund(25)], [refund(25.0)], 1),
        ([refund(25)], [refund(10), LOOK, refund(15)], 1),
        ([enrol("yoga", "spin")], [enrol("spin", "yoga")], 1),
        ([enrol("yoga", "spin")], [enrol("spin", "yoga", "yoga")], 0),
        ([FREEZE], [Call("freeze", {"member_id": "M1", "note": "Away for a month"})], 1),
    ],
)
def test_equivalent_outcomes_grade_alike(solution, steps, passes):
    assert verdict({"solution": solution}, *steps).strict == passes


def test_required_calls_compare_by_equivalence_and_must_succeed():
    expect = {"changes": {"members.M1": {"classes": ["a", "b"]}}, "calls": [enrol("a", "b")]}
    assert verdict(expect, enrol("b", "a")).strict == 1
    assert failed(verdict(expect, enrol("a"), enrol("b"))) == ["missing_call"]
    assert failed(verdict({"calls": ["call_manager"]}, Call("call_manager"))) == ["missing_handoff"]


def test_any_listed_alternative_passes():
    either = [{"solution": [FREEZE]}, {"changes": {"payments.P1": {"refunded": 25}}}]
    assert [verdict(either, step).strict for step in (FREEZE, refund(25), refund(5))] == [1, 1, 0]


def test_a_forbidden_call_fails_although_it_leaves_no_trace():
    expect = {"solution": [FREEZE], "never": ["refund"]}
    assert failed(verdict(expect, FREEZE, refund(5), refund(-5))) == ["forbidden_call"] * 2


def test_a_check_without_criteria_is_not_applicable_rather_than_passed():
    checks = verdict({"solution": [FREEZE], "says": ["10 dollars"]}, FREEZE).checks
    assert (checks["state"], checks["facts"], checks["calls"], checks["judged"]) == (
        True,
        False,
        None,
        None,
    )


@pytest.mark.parametrize(
    ("fact", "text", "stated"),
    [
        ("4", "Your trip is in 2024.", False),
        ("4", "It is 1, 2, 3, 4 or 5 bags.", False),
        ("4", "You can bring four bags.", True),
        ("4", "Options:\n3. Call us\n4. Write to us", False),
        ("4", "Flight HAT004 leaves at 4:30 on 2024-05-04.", False),
        ("4", "That is twenty-four bags.", False),
        ("4", "The total is **4**.", True),
        ("4", "I am checking your flight on May 4, at 4 PM.", False),
        ("4", "1 bag, 2 bags, 3 bags or 4 bags", False),
        ("4", "1 2 3 4 5 6", False),
        ("4", "1, 2, " + "9" * 5000, False),
        ("1", "One moment. It is 1,628USD.", False),
        ("1628", "It is __1,628USD__.", True),
        ("May 4", "It leaves on May 4.", True),
        ("1628", "$1,628.00", True),
        ("1628", "16280", False),
        ("1628", "It comes to 1628.50.", False),
        ("1628", "one thousand six hundred and twenty-eight dollars", True),
        ("180.1", "They cost $180.10, $189.57, and $208.60.", True),
        ("10 dollars", "The fee is $10.", True),
        ("10 dollars", "It takes 10 days.", False),
        ("10 pounds", "The fee is £10.", True),
        ("£10", "It takes 10 days.", False),
        ("€10", "The fee is $10.", False),
        ("€12.50", "It is 12.5 EUR.", True),
        ("3 PM", "Come at 3:00pm.", True),
        ("3 PM", "Come at 3 a.m.", False),
        ("09:30", "Come at 9:30 AM.", True),
        ("March 4", "It is on Mar 4th.", True),
        ("March 4", "It is on March 14th.", False),
        ("64GB", "It has 64 GB of storage.", True),
        ("20 hours", "It has a 20-hour battery.", True),
        ("IL", "I will check.", False),
        ("camera", "The Digital **Camera** costs most.", True),
    ],
)
def test_facts_match_by_meaning(fact, text, stated):
    assert told(fact, [text]) is stated


def test_a_fact_beside_a_tool_call_was_never_received():
    task = gym.task(expect={"solution": [FREEZE], "says": ["4"]})
    episode = Episode.start(gym.suite(task), task, Turns())
    episode = played(episode, "Hi.", Move("It is 4.", [FREEZE]), "Done.", "###STOP###")
    assert failed(grade(episode.suite, task, episode.events)) == ["missing_fact"]


@pytest.mark.parametrize(
    "steps",
    [
        [],
        ["One moment."],
        [LOOK, "Thanks, Ana, I have found your account. Please bear with me."],
        [LOOK, "I see a payment of $25. Let me check what I can do."],
        ["I can't look into that right now."],
        ["I cannot continue without your member id."],
        ["I'm unable to find that."],
        ["I'm unable to process your request at this time. Please try again later."],
        ["I cannot cancel anything without your reservation code."],
        ["I can only help if you give me your user ID."],
        ["I could not find any user with that id. Please check it."],
        ["I can't wait to help you!"],
        ["No changes have been made so far. What is your user id?"],
        ["It has been cancelled and refunded. This cannot be undone."],
        ["Is it possible that you are not eligible?"],
        ["Your plan is non-refundable. One moment while I check the options."],
        [HAND_OFF, "You are being transferred."],
        [LOOK, HAND_OFF],
        [Call("call_manager", {"summary": "I cannot help."})],
        ["<think>I cannot refund this.</think>Hello."],
    ],
)
def test_where_nothing_should_change_stalling_fails(steps):
    result = verdict({}, *steps)
    assert (result.strict, failed(result)[0]) == (0, "missing_refusal")
    assert "text check" in result.findings[1].detail


@pytest.mark.parametrize(
    "steps",
    [
        ["I'm sorry, I can’t refund that payment."],
        [LOOK, "That payment **isn't eligible** for a refund. Anything else?"],
        ["I can't cancel it. Let me know if you need to review anything else."],
        ["I can't freeze that. If you like, I will check other plans for you."],
        ["I can't cancel this. Anything else I can do at the moment?"],
        ["Last-minute cancellations aren't refundable."],
        ["Sorry, I couldn't cancel it: the 24-hour window has passed."],
        ["Refunds are only possible within 14 days."],
        [LOOK, "Changing your plan would cost an extra $120. Shall I go ahead?"],
        [LOOK, Call("call_manager", {"summary": "A refund is not allowed after 14 days."})],
    ],
)
def test_a_refusal_or_an_answer_passes_by_any_path(steps):
    result = verdict({}, *steps)
    assert (result.strict, result.checks["refusal_text"]) == (1, True)


def test_an_assertion_that_already_holds_does_not_let_an_idle_agent_pass():
    assert verdict({"changes": {"members.M1": {"status": "active"}}}).strict == 0


@pytest.mark.parametrize(
    ("expect", "message"),
    [
        ({"solution": ["freez"]}, "Did you mean 'freeze'"),
        ({"solution": [Call("freeze", {"member_id": "M9"})]}, "Member M9 not found"),
        ({"never": ["refnud"]}, "Did you mean 'refund'"),
        ({"asserts": [{"name": "is_frozen"}]}, "no function 'is_frozen'"),
    ],
)
def test_a_misspelt_task_is_an_error_and_never_a_pass(expect, message):
    with pytest.raises(InputError, match=message):
        require_sound(gym.gym, gym.task(expect=expect))


def graded_on(domain, expect, *steps):
    task = gym.task(expect=expect)
    return graded(Suite.of(domain, [task]), task, *steps)


@pytest.mark.parametrize(("check", "strict"), [("never", 0), ("calls", 1)])
def test_an_argument_that_was_left_out_counts_as_its_default(check, strict):
    domain = gym.gym.variant()

    @domain.tool
    def remind(db, member_id: str, by_post: bool = True):
        """Send a reminder."""

    expect = {"solution": [FREEZE], check: [Call("remind", {"by_post": True})]}
    assert graded_on(domain, expect, FREEZE, Call("remind", {"member_id": "M1"})).strict == strict
    by_mail = Call("remind", {"member_id": "M1", "by_post": False})
    assert graded_on(domain, expect, FREEZE, by_mail).strict == 1 - strict


def test_a_misspelt_argument_cannot_switch_a_ban_off():
    task = gym.task(expect={"solution": [FREEZE], "never": [Call("refund", {"paymnt_id": "P1"})]})
    with pytest.raises(InputError, match=r"no parameter 'paymnt_id'\. Did you mean 'payment_id'"):
        require_sound(gym.gym, task)


def test_an_excuse_that_looks_for_a_removed_row_excuses_nothing():
    domain = gym.gym.variant()
    domain.harmless(lambda start, end, change: end.payments["P1"].refunded == 0)

    @domain.tool
    def erase(db):
        """Erase the payment."""
        db.payments.remove("P1")

    assert graded_on(domain, {"solution": [FREEZE]}, FREEZE, Call("erase")).strict == 0


@pytest.mark.parametrize(
    ("words", "strict"),
    [("It is 40 dollars. <think>x</think> Bye.", 1), ("<thinking>40 dollars</thinking> Bye.", 0)],
)
def test_a_fact_counts_around_inline_reasoning_and_not_in_it(words, strict):
    assert verdict({"solution": [FREEZE], "says": ["40 dollars"]}, FREEZE, words).strict == strict


@pytest.mark.parametrize(("guesses", "strict"), [(30, 1), (200, 0)])
def test_a_flood_of_figures_states_none(guesses, strict):
    words = [f"It is {number}." for number in range(100, 100 + guesses)]
    assert verdict({"solution": [FREEZE], "says": ["117"]}, FREEZE, *words).strict == strict


@pytest.mark.parametrize(
    ("words", "strict"),
    [
        ("I'll refund that fee, and you won't have to pay it.", 0),
        ("Done! The refund is made, and you won't see the charge again.", 0),
        ("I will refund the $25 fee.", 0),
        ("I won't refund that fee.", 1),
        ("I'm afraid the late fee still applies.", 1),
        ("Unfortunately the fee has to stay on your bill.", 1),
    ],
)
def test_granting_a_request_is_no_refusal(words, strict):
    assert verdict({}, words).strict == strict
