"""The generator on a domain of its own: a lamp that is lit when no switch on its wire is open."""

import random
from dataclasses import replace

import pytest

from duetbench import Call, Db, Domain, InputError, Row, Scenario, Table, ToolError
from duetbench._tasks.generation.cases import defect
from duetbench.kit import Assertion, Atom, Case, Dice, case_maker, choose_atoms


class Switch(Row):
    name: str
    closed: bool = True
    jammed: bool = False


class House(Db):
    switches = Table(Switch, key="name")


house = Domain("house", db=House, data={"switches": [{"name": n} for n in ("a", "b", "c", "fan")]})


@house.tool(side="customer")
def close(db: House, name: str) -> str:
    db.switches[name].closed = not db.switches[name].jammed
    return "Pressed."


@house.tool
def bill(db: House) -> str:
    raise ToolError("Not today.")


@house.tool(kind="handoff")
def call_electrician(db: House) -> str:
    return "Called."


@house.assertion
def lit(db: House) -> bool:
    return all(db.switches[name].closed for name in "abc")


def opened(name):
    data = {f"switches.{name}": {"closed": False}}
    return Atom(f"{name}_open", data=data, fix=[Call("close", {"name": name})])


def jammed(name):
    data = {f"switches.{name}": {"closed": False, "jammed": True}}
    return replace(opened(name), name=f"{name}_jammed", data=data, fixable=False)


GROUPS = [[opened(name), jammed(name)] for name in "abc"]


def case(*atoms):
    goal = [Assertion(name="lit")]
    return Case(Scenario(wants="Light."), atoms, goal=goal, handoff=Call("call_electrician"))


def verdict(case):
    return defect(house, case, case.to_task(house, "t"))


def test_atoms_add_up_to_one_task():
    task = case(opened("a"), opened("c")).to_task(house, "t")
    assert task.data == {"switches.a": {"closed": False}, "switches.c": {"closed": False}}
    assert task.solution == (Call("close", {"name": "a"}), Call("close", {"name": "c"}))
    assert task.expect[0].never == (Call("call_electrician"),)
    assert task.tags == {
        "difficulty": 1,
        "rules": "",
        "complications": "",
        "persona": "plain",
        "faults": 2,
        "atoms": "a_open,c_open",
        "customer_steps": 2,
    }


def test_an_atom_that_is_not_fixable_makes_the_outcome_a_hand_off():
    (outcome,) = case(jammed("b")).to_task(house, "t").expect
    assert outcome.solution == outcome.calls == (Call("call_electrician"),)


@pytest.mark.parametrize("atoms", [[opened("a")], [opened("a"), opened("b")], [jammed("a")]])
def test_sound_cases_have_no_defect(atoms):
    assert verdict(case(*atoms)) is None


BREAKS_NOTHING = replace(opened("b"), data={})
UNSOUND = {
    "an atom that breaks nothing": ([BREAKS_NOTHING], "nothing is wrong"),
    "the same beside a real fault": ([opened("a"), BREAKS_NOTHING], "b_open is not needed"),
    "a fix that fixes nothing": ([replace(opened("a"), fix=opened("b").fix)], "lit() is not true"),
    "a fix that another includes": (
        [opened("a"), replace(opened("b"), fix=[*opened("a").fix, *opened("b").fix])],
        "a_open is not needed",
    ),
    "a fault that the customer does not mind": (
        [opened("a"), opened("fan")],
        "fan_open is not needed",
    ),
    "a refused call": (
        [replace(opened("a"), fix=[*opened("a").fix, Call("bill")])],
        "bill() is refused",
    ),
    "a false assertion of an atom": (
        [replace(opened("a"), asserts=[Assertion(name="lit", value=False)])],
        "lit() is not false",
    ),
    "a hand-off for what can be fixed": (
        [replace(opened("a"), fixable=False)],
        "without a hand-off",
    ),
    "a hand-off that punishes a proper fix": ([opened("a"), jammed("b")], "before the hand-off"),
}


@pytest.mark.parametrize(("atoms", "reason"), UNSOUND.values(), ids=UNSOUND)
def test_unsound_cases_are_rejected(atoms, reason):
    assert reason in verdict(case(*atoms))


def test_without_a_goal_the_expected_state_decides():
    assert verdict(replace(case(opened("a"), opened("fan")), goal=())) is None
    assert "not needed" in verdict(replace(case(opened("a"), BREAKS_NOTHING), goal=()))


@pytest.mark.parametrize("fixable", [True, False])
def test_choice_takes_one_atom_a_group_in_order(fixable):
    drawn = [choose_atoms(Dice(str(seed)), GROUPS, 2, fixable=fixable) for seed in range(40)]
    assert {a.name[0] + b.name[0] for a, b in drawn} == {"ab", "ac", "bc"}
    assert {sum(not atom.fixable for atom in atoms) for atoms in drawn} == {0 if fixable else 1}


def test_more_atoms_than_groups_is_an_input_error():
    with pytest.raises(InputError, match="Cannot combine 4 atoms"):
        choose_atoms(Dice("x"), GROUPS, 4)


def draw(dice, difficulty, split):
    return case(*choose_atoms(dice, [*GROUPS, [opened("fan")]], dice.between(1, 3)))


def test_a_maker_is_seeded_and_gives_only_sound_tasks():
    before = random.getstate()
    make = case_maker(house, draw)
    first, again, other = ([make(f"{s}-{n}", 1, None) for n in range(30)] for s in (1, 1, 2))
    assert first == again
    assert [task.tags for task in first] != [task.tags for task in other]
    assert len({task.id for task in first}) == 30
    assert not any("fan" in task.tags["atoms"] for task in first)
    assert random.getstate() == before


def test_a_maker_of_unsound_cases_says_why_and_does_not_hang():
    make = case_maker(house, lambda *_: case(BREAKS_NOTHING))
    with pytest.raises(InputError, match=r"b_open.*nothing is wrong"):
        make("t", 1, None)


def test_dice_give_the_same_numbers_on_every_python():
    dice = Dice("duet")
    assert [dice.between(0, 99) for _ in range(5)] == [9, 4, 39, 83, 57]
