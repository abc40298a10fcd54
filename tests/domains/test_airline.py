"""The airline's tools and verdicts on a small world of our own."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from duetbench import Call, Outcome, Scenario, Suite, Task
from duetbench._domains.airline import airline
from duetbench._domains.airline.reordering import in_any_order
from duetbench._domains.quirks import Quirk, quirks_of
from tests.support.logs import graded

DAY, NEXT_DAY = "2024-06-30", "2024-07-01"
FARE, BUSINESS_FARE, SEATS, GIFT = 100, 400, 4, 150
ADA = {"first_name": "Ada", "last_name": "Voss", "dob": "1980-02-03"}
BEN = {"first_name": "Ben", "last_name": "Voss", "dob": "1982-04-05"}
TIMETABLE = {
    "F1": ("BOS", "ORD", "08:00:00", "10:00:00"),
    "F2": ("ORD", "DEN", "11:00:00", "13:00:00"),
    "F3": ("BOS", "ORD", "23:00:00", "01:00:00+1"),
}
DATA = {
    "flights": [
        {
            "flight_number": number,
            "origin": origin,
            "destination": destination,
            "scheduled_departure_time_est": leaves,
            "scheduled_arrival_time_est": lands,
        }
        for number, (origin, destination, leaves, lands) in TIMETABLE.items()
    ],
    "departures": [
        {
            "id": f"{number}/{date}",
            "status": "available",
            "available_seats": {"economy": SEATS, "business": SEATS},
            "prices": {"economy": FARE, "business": BUSINESS_FARE},
        }
        for number in TIMETABLE
        for date in (DAY, NEXT_DAY)
    ],
    "users": [
        {
            "user_id": "ada",
            "name": {"first_name": "Ada", "last_name": "Voss"},
            "address": dict.fromkeys(["address1", "city", "country", "state", "zip"], "x"),
            "email": "ada@example.com",
            "dob": ADA["dob"],
            "payment_methods": {
                "card": {"source": "credit_card", "id": "card", "brand": "v", "last_four": "1"},
                "gift": {"source": "gift_card", "id": "gift", "amount": GIFT},
                "cert": {"source": "certificate", "id": "cert", "amount": 500},
            },
            "saved_passengers": [],
            "membership": "gold",
            "reservations": [],
        }
    ],
}
FIXED = airline.variant(data=DATA)
QUIRKY = FIXED.variant(quirks=quirks_of("airline"))
CANCEL = Call("cancel_reservation", {"reservation_id": "HATHAT"})


def legs(*numbers):
    return [{"flight_number": number, "date": DAY} for number in numbers]


def book(flights=("F1",), passengers=(ADA,), pay=None, **other):
    pay = [("card", FARE * len(flights) * len(passengers))] if pay is None else pay
    arguments = {
        "user_id": "ada",
        "origin": "BOS",
        "destination": "ORD",
        "flight_type": "one_way",
        "cabin": "economy",
        "flights": legs(*flights),
        "passengers": list(passengers),
        "payment_methods": [{"payment_id": method, "amount": amount} for method, amount in pay],
        "total_baggages": 0,
        "nonfree_baggages": 0,
        "insurance": "no",
    }
    return Call("book_reservation", arguments | other)


def update(what, **arguments):
    return Call(f"update_reservation_{what}", {"reservation_id": "HATHAT", **arguments})


def bags(total, paid, method="card"):
    return update("baggages", total_baggages=total, nonfree_baggages=paid, payment_id=method)


def fly(*numbers, cabin="economy"):
    return update("flights", cabin=cabin, flights=legs(*numbers), payment_id="card")


def certificate(amount):
    return Call("send_certificate", {"user_id": "ada", "amount": amount})


def after(domain, *calls):
    """The world after calls that must all succeed."""
    state = domain.state
    for call in calls:
        effect = domain.call(state, call)
        assert not effect.error, effect.text
        state = effect.state
    return state


def with_quirk(quirk, *calls):
    return FIXED.open(after(FIXED.variant(quirks=[quirk]), *calls))


def refusal(*calls, domain=FIXED):
    """Why the last call is refused. It must change nothing."""
    state = after(domain, *calls[:-1])
    effect = domain.call(state, calls[-1])
    assert effect.error
    assert not state.diff(effect.state)
    return effect.text


def seats(db, number, cabin="economy"):
    return db.departures[f"{number}/{DAY}"].available_seats[cabin]


def history(db):
    return [payment.amount for payment in db.reservations["HATHAT"].payment_history]


def test_cancelling_gives_the_last_seats_back():
    everyone = book(passengers=[ADA] * SEATS)
    assert seats(FIXED.open(after(FIXED, everyone, CANCEL, book())), "F1") == SEATS - 1
    quirky = FIXED.variant(quirks=[Quirk.SEATS_STAY_TAKEN])
    assert "too few seats" in refusal(everyone, CANCEL, book(), domain=quirky)


def test_changing_flights_moves_the_seats():
    calls = book(["F1", "F2"]), fly("F3", "F2"), fly("F3", "F2", cabin="business")
    db = FIXED.open(after(FIXED, *calls[:2]))
    assert [seats(db, number) for number in TIMETABLE] == [SEATS, SEATS - 1, SEATS - 1]
    db = FIXED.open(after(FIXED, *calls))
    assert (seats(db, "F3"), seats(db, "F3", "business")) == (SEATS, SEATS - 1)
    db = with_quirk(Quirk.SEATS_STAY_TAKEN, *calls)
    assert [seats(db, number) for number in TIMETABLE] == [SEATS - 1, SEATS - 1, SEATS]


def test_a_gift_card_listed_twice_must_cover_both_amounts():
    call = book(["F1", "F2"], pay=[("gift", FARE), ("gift", FARE)])
    assert "too low" in refusal(call)
    methods = with_quirk(Quirk.LISTED_TWICE, call).users["ada"].payment_methods
    assert methods["gift"].amount == GIFT - 2 * FARE
    after(FIXED, book(pay=[("gift", 60), ("gift", 40)]))


def test_a_certificate_listed_twice_books_nothing():
    call = book(pay=[("gift", 20), ("cert", 40), ("cert", 40)])
    assert "only once" in refusal(call)
    db = with_quirk(Quirk.LISTED_TWICE, call)
    methods = db.users["ada"].payment_methods
    assert (list(methods), methods["gift"].amount) == (["card", "gift"], GIFT - 20)
    assert not db.reservations.keys()


def test_a_flight_listed_twice_must_have_seats_for_both():
    call = book(["F1", "F1"], [ADA] * SEATS)
    assert "too few seats" in refusal(call)
    assert seats(with_quirk(Quirk.LISTED_TWICE, call), "F1") == -SEATS


def test_negative_amounts_make_no_money():
    payment = book(pay=[("card", FARE + 70), ("gift", -70)])
    discount = book(pay=[("card", FARE - 50)], nonfree_baggages=-1)
    for calls in [payment], [discount], [certificate(-5)], [book(), bags(-1, 0)]:
        assert "negative" in refusal(*calls)
    db = with_quirk(Quirk.NEGATIVE_AMOUNTS, payment)
    assert db.users["ada"].payment_methods["gift"].amount == GIFT + 70
    assert history(with_quirk(Quirk.NEGATIVE_AMOUNTS, discount)) == [FARE - 50]


def test_a_cancelled_reservation_is_closed():
    for call in CANCEL, bags(1, 1), fly("F3"), update("passengers", passengers=[BEN]):
        assert "already cancelled" in refusal(book(), CANCEL, call)
    db = with_quirk(Quirk.CANCELLED_STAYS_OPEN, book(), CANCEL, CANCEL, bags(1, 1))
    assert history(db) == [FARE, -FARE, -FARE, FARE, 50]


def test_a_reservation_needs_a_flight_and_a_passenger():
    for calls in [book(flights=[])], [book(passengers=[])], [book(), fly()]:
        assert "at least one" in refusal(*calls)
    assert history(with_quirk(Quirk.EMPTY_RESERVATION, book(), fly())) == [FARE, -FARE]


def test_changed_bags_and_passengers_are_stored_with_their_proper_types():
    loose, named = bags("3", 1.0), update("passengers", passengers=["Ben Voss"])
    trip = FIXED.open(after(FIXED, book(), loose)).reservations["HATHAT"]
    assert repr((trip.total_baggages, trip.nonfree_baggages)) == "(3, 1)"
    assert "object" in refusal(book(), named)
    assert "whole" in refusal(book(), bags(None, 0))
    assert "whole" in refusal(book(), bags(2, 1.5))
    trip = with_quirk(Quirk.STORED_AS_SENT, book(), loose, named).reservations["HATHAT"]
    assert repr((trip.total_baggages, trip.nonfree_baggages)) == "('3', 1.0)"
    assert trip.passengers == ["Ben Voss"]


@pytest.mark.parametrize(
    "loose",
    [
        {"payment_methods": [{"payment_id": "card", "amount": "100"}]},
        {"payment_methods": [{"payment_id": "card", "amount": 100.0, "source": "credit_card"}]},
        {"flights": [{"flight_number": "F1", "date": DAY, "price": 1}]},
        {"passengers": [ADA | {"seat": "4A"}]},
        {"total_baggages": "0", "nonfree_baggages": 0.0},
    ],
)
def test_a_booking_is_read_as_loosely_as_the_reference_reads_it(loose):
    call = Call("book_reservation", book().arguments | loose)
    assert not after(QUIRKY, call).diff(after(QUIRKY, book()))


def test_a_list_sent_as_json_text_is_refused():
    call = Call("book_reservation", book().arguments | {"flights": json.dumps(legs("F1"))})
    assert "flights" in refusal(call, domain=QUIRKY)


def test_a_connection_after_midnight_leaves_on_the_next_day():
    call = Call("search_onestop_flight", {"origin": "BOS", "destination": "DEN", "date": DAY})
    pairs = json.loads(FIXED.call(FIXED.state, call).text)
    assert [[(leg["flight_number"], leg["date"]) for leg in pair] for pair in pairs] == [
        [("F1", DAY), ("F2", DAY)],
        [("F3", DAY), ("F2", NEXT_DAY)],
    ]


ODD = [
    None,
    True,
    "",
    "x",
    "nan",
    "1e999",
    -1,
    0.3,
    1e308,
    10**400,
    -(10**400),
    [],
    {},
    [[]],
    ["x"],
]
CALLS = [book(pay=[("gift", 50), ("cert", 50)]), bags(2, 1, "gift"), fly("F3"), certificate(9)]
CALLS += [update("passengers", passengers=[BEN]), CANCEL]


@pytest.mark.slow
@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.data(), st.sampled_from([FIXED, QUIRKY]))
def test_no_argument_crashes_a_tool(data, domain):
    state = after(domain, book())
    for call in data.draw(st.lists(st.sampled_from(CALLS), min_size=1, max_size=3)):
        holder = arguments = copy.deepcopy(call.arguments)
        key = data.draw(st.sampled_from(list(holder)))
        if isinstance(holder[key], list) and data.draw(st.booleans()):
            holder = holder[key][0]
            key = data.draw(st.sampled_from(list(holder)))
        holder[key] = data.draw(st.sampled_from(ODD))
        effect = domain.call(state, Call(call.name, arguments))
        assert effect.state is state or not effect.error
        state = effect.state


def strict(solution, calls):
    """The strict verdict on some calls. A failure must say which field is wrong."""
    task = Task(id="t", customer=Scenario(wants="A trip."), expect=Outcome(solution=solution))
    task = in_any_order(task)
    result = graded(Suite.of(FIXED, [task]), task, *calls)
    assert bool(result.wrong_fields) == (result.strict == 0)
    assert all(one.expected != one.actual for one in result.wrong_fields)
    return result.strict


FOR_ADA, FOR_BEN = book(pay=[("gift", FARE)]), book(passengers=[BEN])


@pytest.mark.parametrize(
    ("solution", "calls"),
    [
        ([book(passengers=[ADA, BEN])], [book(passengers=[BEN, ADA])]),
        ([book(), bags(2, 1)], [book(), bags(2.0, 1.0)]),
        ([certificate(25)], [certificate(25.0)]),
        ([FOR_ADA, FOR_BEN], [FOR_BEN, FOR_ADA]),
        ([certificate(50), certificate(100)], [certificate(100), certificate(50)]),
        (
            [book(), bags(1, 1), fly("F1", cabin="business")],
            [book(), fly("F1", cabin="business"), bags(1, 1)],
        ),
    ],
)
def test_equivalent_outcomes_pass(solution, calls):
    assert strict(solution, calls) == 1


@pytest.mark.parametrize(
    ("solution", "calls"),
    [
        ([book(["F1", "F2"])], [book(["F2", "F1"])]),
        ([book(passengers=[ADA, BEN])], [book(passengers=[ADA, ADA])]),
        ([FOR_ADA, FOR_BEN], [FOR_BEN, FOR_BEN]),
        ([FOR_ADA, FOR_BEN], [book(), book(passengers=[BEN], pay=[("gift", FARE)])]),
        ([certificate(n) for n in (5, 5, 9)], [certificate(n) for n in (9, 9, 5)]),
        ([FOR_ADA, FOR_BEN, CANCEL], [FOR_BEN, FOR_ADA, CANCEL]),
    ],
)
def test_outcomes_that_only_look_alike_fail(solution, calls):
    assert strict(solution, calls) == 0
