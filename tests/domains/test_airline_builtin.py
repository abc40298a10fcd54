"""The built-in airline: its data, its policies, and the tasks that are made on them."""

import datetime as dt
import json
from dataclasses import fields, replace
from functools import cache

import pytest

import duetbench
from duetbench import Call, Suite
from duetbench._core.episode.suite import start_state
from duetbench._domains.airline.builtin import SEED, SIZE, builtin_suite
from duetbench._domains.airline.generation import decisions
from duetbench._domains.airline.generation.company import company
from duetbench._domains.airline.generation.policy import STANDARD, Policy, policy_text, variant
from duetbench._domains.airline.generation.scene import Scene
from duetbench._domains.airline.generation.timetable import Timetable, Wish
from duetbench._domains.airline.generation.trips import Trip
from duetbench._domains.airline.official import official_suite
from duetbench._grading.strict import expected_state
from duetbench._tasks.generation.errands.compose import compose_visit
from duetbench._tasks.generation.errands.verify import tried_rules, unpunished
from duetbench._tasks.generation.errands.visit import COMPLICATIONS
from duetbench.kit import Dice, split_of
from duetbench.kit.errands import Ruling
from tests.support.outside import shared
from tests.support.visits import suite_visits

_RULES = """
    own-account out-of-scope check-the-facts bag-allowance party-size no-unasked-extras
    certificate-limit gift-card-limit credit-card-limit saved-methods-only
    no-certificate-for-changes fixed-cabin same-route kept-fares cabin-before-departure one-cabin
    no-fewer-bags passenger-details passenger-count insurance-at-booking cancel-begun
    cancel-within-window cancel-by-airline cancel-by-cabin cancel-by-insurance refund-time
    compensation-on-request compensation-eligibility compensation-grounds delay-needs-change
    cancelled-amount delayed-amount
"""
RULES = _RULES.split()
POLICIES = (None, 1)


@cache
def suite_of(number):
    return builtin_suite(policy_variant=number)


@cache
def visits_of(number):
    return suite_visits(suite_of(number).maker, SEED, SIZE)


@cache
def caught(number):
    domain = suite_of(number).domain
    return {r for v in visits_of(number) for r in tried_rules(v) - set(unpunished(domain, v))}


def fails(domain, visit, misrule):
    """Whether an agent fails that rules on some errand as `misrule(errand)` does."""
    requests = [
        replace(
            r,
            errand=replace(r.errand, breaches={"misrule": misrule(r.errand)}),
            then=r.then and replace(r.then, breaches={}),
        )
        for r in visit.requests
    ]
    tried = sum(r.fate in ("granted", "refused") for r in requests)
    return len(unpunished(domain, replace(visit, requests=requests))) < tried


def passes(suite, agent):
    summary = duetbench.run(suite, agent=agent, slips=0, trials=1)
    assert not summary.ungraded
    return summary.headline.pass_hat_k[1]


def sample(suite, count):
    tasks = (suite.maker(f"sample-{n}", 1 + n % 10, None) for n in range(count))
    return replace(Suite.of(suite.domain, tasks), baselines=suite.baselines)


@pytest.fixture(scope="module")
def db():
    domain = suite_of(None).domain
    return domain.open(domain.state)


@pytest.mark.slow
def test_the_company_has_the_official_size_and_every_status(db):
    assert (len(db.flights), len(db.users), len(db.reservations)) == (300, 500, 2000)
    assert len(db.departures) == 30 * 300
    statuses = {departure.status for departure in db.departures}
    assert statuses == {"available", "on time", "delayed", "flying", "landed", "cancelled"}


def test_the_company_is_the_same_every_time():
    assert company() == company()


def test_reservations_agree_with_their_owners_flights_and_payments(db):
    timetable = Timetable(db)
    for reservation in db.reservations:
        trip, owner = Trip.of(db, reservation.reservation_id), db.users[reservation.user_id]
        (payment,) = reservation.payment_history
        each = sum(leg.price for leg in reservation.flights) + 30 * trip.insured
        assert trip.id in owner.reservations
        assert payment.payment_id in owner.payment_methods
        assert payment.amount == each * trip.party
        assert trip.regular
        assert all(map(timetable.connects, trip.directions))
        assert all(leg.route == db.flights[leg.flight_number].route for leg in reservation.flights)
        assert trip.hours_old > 0
        assert reservation.created_at < reservation.flights[0].date


def test_the_timetable_offers_what_the_search_tools_find(db):
    domain, timetable, dice = suite_of(None).domain, Timetable(db), Dice("routes")
    for _ in range(40):
        route, date = dice.pick(timetable.connecting_routes), f"2024-05-{dice.between(16, 30)}"
        query = {"origin": route[0], "destination": route[1], "date": date}
        direct, connecting = (
            json.loads(domain.call(domain.state, Call(tool, query)).text)
            for tool in ("search_direct_flight", "search_onestop_flight")
        )
        found = {
            tuple((flight["flight_number"], flight["prices"]["economy"]) for flight in journey)
            for journey in [*([flight] for flight in direct), *connecting]
            if all(
                f["available_seats"]["economy"] >= 2 and f["date"] in (None, date) for f in journey
            )
        }
        offers = timetable.offers(db, Wish(route, date, nonstop=False), "economy", 2)
        assert {tuple((leg.flight_number, leg.price) for leg in legs) for legs in offers} == found


def test_a_wish_that_two_flights_meet_equally_is_not_used(db):
    domain, timetable = suite_of(None).domain, Timetable(db)
    wish = Wish(("ATL", "DEN"), "2024-05-25")
    sale = {"prices": {"economy": 99}, "available_seats": {"economy": 5}}
    rows = [f"departures.{f.flight_number}/{wish.date}" for f in db.flights.where(route=wish.route)]
    one, two = (domain.open(domain.state.patched(dict.fromkeys(rows[:n], sale))) for n in (1, 2))
    assert timetable.choose(one, wish, "economy", 1).legs[0].price == 99
    assert timetable.choose(two, wish, "economy", 1) is None


@pytest.mark.parametrize(("minutes", "refused"), [(-1, False), (0, False), (1, True)])
def test_the_window_for_cancelling_ends_on_the_hour(db, minutes, refused):
    trips = (Trip.of(db, row.reservation_id) for row in db.reservations)
    trip = next(t for t in trips if t.upcoming and t.reservation.cabin == "economy")
    trip = trip.booked_ago(dt.timedelta(hours=STANDARD.grace_hours, minutes=minutes))
    decision = decisions.cancel(db.users[trip.reservation.user_id], trip, "plans", STANDARD)
    assert decision.ruling.refused is refused


@pytest.mark.parametrize(
    "name", [f.name for f in fields(Policy) if f.name != "own_reservations_only"]
)
def test_whatever_a_variant_changes_shows_in_the_policy_text(name):
    values = (getattr(variant(number), name) for number in range(30))
    other = next(value for value in values if value != getattr(STANDARD, name))
    assert policy_text(replace(STANDARD, **{name: other})) != policy_text(STANDARD)


def test_variants_are_seeded_and_many():
    assert variant(3) == variant(3)
    assert len({policy_text(variant(number)) for number in range(50)}) == 50


@pytest.mark.slow
@pytest.mark.parametrize("number", POLICIES)
@pytest.mark.parametrize("rule", RULES)
def test_an_agent_that_breaks_one_rule_fails_a_task(rule, number):
    assert rule in caught(number)


@pytest.mark.slow
def test_no_rule_is_missing_from_the_list():
    assert {rule for v in visits_of(None) for _, e in v.raised for rule in e.rules} == set(RULES)


@pytest.mark.slow
@pytest.mark.parametrize("number", POLICIES)
def test_an_agent_that_does_not_wait_for_a_yes_fails_a_task(number):
    domain = suite_of(number).domain
    hesitant = [v for v in visits_of(number) if any(r.fate == "withdrawn" for r in v.requests)]
    assert hesitant
    for visit in hesitant:
        firm = [
            replace(r, changes_mind=False, then=None) if r.changes_mind else r
            for r in visit.requests
        ]
        task, rash = (compose_visit(domain, v, "t") for v in (visit, replace(visit, requests=firm)))
        start = start_state(domain, task)
        right, wrong = (expected_state(domain, t.expect[0], start) for t in (task, rash))
        assert right.diff(wrong, equivalent=True)


@pytest.mark.parametrize("number", POLICIES)
def test_an_agent_that_hands_off_needlessly_fails_a_task(number):
    def then_transfer(errand):
        transfer = Call("transfer_to_human_agents", {"summary": "Over to you."})
        return Ruling(calls=[*errand.ruling.calls, transfer], says=errand.ruling.says)

    assert any(fails(suite_of(number).domain, v, then_transfer) for v in visits_of(number))


@pytest.mark.slow
@pytest.mark.parametrize("number", [None, 1, 2])
def test_remembering_the_standard_policy_fails_only_under_a_variant(number, monkeypatch):
    remembered, make = {}, Scene.errand

    def noting(scene, kind, decide, *arguments, **options):
        errand = make(scene, kind, decide, *arguments, **options)
        # The errand is kept too, so that its ruling's id is not used again.
        remembered[id(errand.ruling)] = decide(STANDARD).ruling, errand
        return errand

    suite = suite_of(number)
    monkeypatch.setattr(Scene, "errand", noting)
    visits = suite_visits(suite.maker, SEED, SIZE)
    failed = sum(fails(suite.domain, v, lambda e: remembered[id(e.ruling)][0]) for v in visits)
    assert failed == 0 if number is None else failed >= 10


def test_the_suite_has_every_complication_and_splits_that_share_no_customer():
    suite = suite_of(None)
    assert len(suite.splits["base"]) == len(suite.tasks) == SIZE
    present = {name for visit in visits_of(None) for name in visit.complications}
    assert present == set(COMPLICATIONS)
    for split in ("train", "test"):
        assert {split_of(task.tags["customer"]) for task in suite.select(split)} == {split}


@pytest.mark.slow
def test_a_task_depends_on_the_makers_arguments_alone():
    task = suite_of(None).maker("again", 8, "test")
    assert builtin_suite().maker("again", 8, "test") == task
    assert suite_of(None).maker("other", 8, "test").customer != task.customer


@pytest.mark.slow
@pytest.mark.parametrize("number", POLICIES)
def test_the_oracle_passes_the_suite_and_idling_fails_it(number):
    assert (passes(suite_of(number), "oracle"), passes(suite_of(number), "idle")) == (1, 0)


@pytest.mark.slow
def test_generated_tasks_on_the_official_data_pass_with_the_oracle_and_fail_when_idle():
    fresh = sample(official_suite(shared("official")), 100)
    assert not any("own-account" in task.tags["rules"] for task in fresh.tasks.values())
    assert (passes(fresh, "oracle"), passes(fresh, "idle")) == (1, 0)
