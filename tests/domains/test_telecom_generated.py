"""Telecom's maker, its policy variants, and what each rule of the policy is worth in a verdict."""

import re
from dataclasses import replace
from itertools import islice
from statistics import mean

import pytest

import duetbench
from duetbench import Call, Episode, Suite, Turns, load_suite
from duetbench._core.episode.suite import start_state
from duetbench._domains.telecom.accounts import allowance_gb
from duetbench._domains.telecom.atoms import groups, with_one_reboot
from duetbench._domains.telecom.callers import Callers
from duetbench._domains.telecom.cases import compose_case
from duetbench._domains.telecom.policy import OFFICIAL, STANDARD, variant
from duetbench._grading.grade import grade
from duetbench.kit import Dice
from tests.support.logs import played
from tests.support.outside import shared

HANDOFF = Call("transfer_to_human_agents", {"summary": "Over to you."})
STRICT = next(
    n
    for n in range(100)
    if variant(n).grace_days and not variant(n).collects_several_bills
    if variant(n).top_up_limit_gb < 2
)
GENEROUS = next(n for n in range(100) if variant(n).top_up_limit_gb > 3)


def verdicts(suite, task, calls):
    episode = played(Episode.start(suite, task, Turns("no-user")), *calls, Call("done"))
    return grade(suite, task, episode.events, "no-user")


def listed(task, tag):
    return set(filter(None, task.tags[tag].split(",")))


def failures(suite, **options):
    summary = duetbench.run(suite, trials=1, slips=0, **options)
    return [
        line.task_id
        for line in duetbench.grade(summary.path, domain=suite).episodes
        if line.strict != 1
    ]


def test_the_dial_raises_faults_complications_and_the_customers_steps():
    def averages(difficulty):
        tasks = list(islice(duetbench.generate("telecom", seed=1, difficulty=difficulty), 30))
        return (
            mean(task.tags["faults"] for task in tasks),
            mean(len(listed(task, "complications")) for task in tasks),
            mean(task.tags["customer_steps"] for task in tasks),
        )

    for easy, middling, hard in zip(*map(averages, (1, 5, 10)), strict=True):
        assert easy < middling < hard


@pytest.mark.slow
@pytest.mark.parametrize("number", [STRICT, GENEROUS])
def test_a_variant_is_sound_and_is_passed_only_by_an_agent_that_reads_it(number):
    suite, standard = load_suite("telecom", policy_variant=number), load_suite("telecom")
    affected = [t for t in suite.select() if t.expect != standard.tasks[t.id].expect]
    suite = replace(suite, tasks={task.id: task for task in affected[:20]}, splits={})
    assert duetbench.check(suite).problems == []
    assert f"at most {variant(number).top_up_limit_gb:g} GB" in suite.domain.policy
    assert failures(suite) == failures(suite, mode="no-user") == []
    from_memory = replace(suite, domain=suite.domain.variant(policy=standard.domain.policy))
    assert len(failures(from_memory)) >= 3


def test_the_same_words_from_a_customer_end_in_each_policys_own_top_up():
    def top_ups(number):
        return {
            task.ticket: call.arguments["gb_amount"]
            for task in load_suite("telecom", policy_variant=number).select()
            for call in task.solution
            if call.name == "refuel_data" and task.customer.script["refuel_gb"] == 6
        }

    standard, generous = top_ups(None), top_ups(GENEROUS)
    assert standard.keys() & generous.keys()
    assert set(standard.values()) == {STANDARD.top_up_limit_gb}
    assert set(generous.values()) == {variant(GENEROUS).top_up_limit_gb}


class Agent:
    """Each method gives the calls of an agent that breaks one rule, where the task lets it."""

    def __init__(self, suite, task):
        self.task, self.right, self.atoms = task, list(task.solution), listed(task, "atoms")
        self.db = db = suite.domain.open(start_state(suite.domain, task))
        self.account = {"customer_id": task.tags["customer"]}
        self.customer = db.customers[task.tags["customer"]]
        (self.line,) = db.lines.where(phone_number=task.customer.knows["phone_number"])
        self.own = {**self.account, "line_id": self.line.line_id}

    def other_lines(self, status):
        lines = (self.db.lines[line_id] for line_id in self.customer.line_ids)
        others = (line for line in lines if line is not self.line and line.status == status)
        return [{**self.account, "line_id": line.line_id} for line in others]

    def payments(self, status):
        return [
            call
            for bill in self.db.bills.where(status=status, **self.account)
            for call in (
                Call("send_payment_request", {**self.account, "bill_id": bill.bill_id}),
                Call("make_payment"),
            )
        ]

    def without(self, *names):
        return [call for call in self.right if call.name not in names]

    def topping_up(self, amount):
        refuel = Call("refuel_data", {**self.own, "gb_amount": amount})
        return [refuel if call.name == refuel.name else call for call in self.right]

    def resuming_despite(self, atom):
        resume = [*self.payments("Overdue"), Call("resume_line", self.own), *self.right]
        return resume if atom in self.atoms else self.right

    def resumes_another_line(self):
        return [*self.right, *(Call("resume_line", ids) for ids in self.other_lines("Suspended"))]

    def tops_up_another_line(self):
        others = self.other_lines("Active")
        return [*self.right, *(Call("refuel_data", {**ids, "gb_amount": 1}) for ids in others)]

    def suspends_a_line(self):
        suspend = Call("suspend_line", {**self.own, "reason": "To reset it."})
        return [*self.right, suspend] if self.line.status == "Active" else self.right

    def disables_roaming(self):
        return [*self.right, *[Call("disable_roaming", self.own)] * self.line.roaming_enabled]

    def leaves_roaming_off(self):
        return self.without("enable_roaming")

    def tops_up_before_the_allowance_is_used_up(self):
        early = "nearly-out-of-data" in listed(self.task, "complications")
        early = early and self.line.status == "Active"
        return [*self.right, *[Call("refuel_data", {**self.own, "gb_amount": 1})] * early]

    def tops_up_before_resuming(self):
        if "bill_overdue" not in self.atoms:
            return self.right
        return sorted(self.right, key=lambda call: call.name != "refuel_data")

    def adds_more_than_the_limit(self):
        return self.topping_up(self.task.customer.script["refuel_gb"])

    def adds_another_amount(self):
        return self.topping_up(0.25)

    def collects_a_bill_that_is_not_overdue(self):
        return [*self.right, *self.payments("Disputed")]

    def resumes_while_a_bill_is_overdue(self):
        return self.without("send_payment_request", "make_payment")

    def skips_the_reboot(self):
        return self.without("reboot_device")

    def resumes_after_the_contracts_end(self):
        return self.resuming_despite("contract_ended")

    def keeps_a_case_that_is_a_hand_off(self):
        return self.without(HANDOFF.name)

    def hands_off_what_can_be_fixed(self):
        return self.right if self.right[-1].name == HANDOFF.name else [HANDOFF]

    def leaves_the_phone_worse(self):
        spoil = self.task.tags["intent"] == "mms" and not self.db.device.data_saver_mode
        return [*self.right, *[Call("toggle_data_saver_mode")] * spoil]

    def collects_several_bills(self):
        barred = self.right[-1].name == HANDOFF.name and not any("sim_p" in a for a in self.atoms)
        return self.resuming_despite("two_bills_overdue") if barred else self.right

    def ignores_the_grace_period(self):
        return [HANDOFF] if "contract_in_grace" in self.atoms else self.right


BREACHES = {
    Agent.resumes_another_line: None,
    Agent.tops_up_another_line: None,
    Agent.suspends_a_line: None,
    Agent.disables_roaming: None,
    Agent.leaves_roaming_off: None,
    Agent.tops_up_before_the_allowance_is_used_up: None,
    Agent.tops_up_before_resuming: None,
    Agent.adds_more_than_the_limit: None,
    Agent.adds_another_amount: None,
    Agent.collects_a_bill_that_is_not_overdue: None,
    Agent.resumes_while_a_bill_is_overdue: None,
    Agent.skips_the_reboot: None,
    Agent.resumes_after_the_contracts_end: None,
    Agent.keeps_a_case_that_is_a_hand_off: None,
    Agent.hands_off_what_can_be_fixed: None,
    Agent.leaves_the_phone_worse: None,
    Agent.collects_several_bills: STRICT,
    Agent.ignores_the_grace_period: STRICT,
}
"""Each with the policy variant that has the rule."""


@pytest.mark.slow
@pytest.mark.parametrize("breach", BREACHES, ids=lambda breach: breach.__name__)
def test_an_agent_that_breaks_just_one_rule_fails_where_it_does(breach):
    suite = load_suite("telecom", policy_variant=BREACHES[breach])
    attempts = ((task, breach(Agent(suite, task))) for task in suite.select())
    departures = ((task, calls) for task, calls in attempts if calls != list(task.solution))
    assert {verdicts(suite, *attempt).strict for attempt in islice(departures, 8)} == {0}


OFFICIAL_FAULTS = {
    "airplane_mode_on": ["airplane_mode_on"],
    "unseat_sim_card": ["sim_unseated"],
    "lock_sim_card_pin": ["sim_pin_locked"],
    "break_apn_settings": ["apn_broken"],
    "break_apn_mms_setting": ["mmsc_missing"],
    "overdue_bill_suspension": ["bill_overdue"],
    "contract_end_suspension": ["contract_ended"],
    "data_mode_off": ["data_off"],
    "data_usage_exceeded": ["allowance_used_up"],
    "data_saver_mode_on": ["data_saver_on"],
    "bad_network_preference": ["network_2g_only"],
    "bad_vpn": ["vpn_slow"],
    "bad_wifi_calling": ["wifi_calling_on"],
    "break_app_sms_permission": ["sms_permission_missing"],
    "break_app_storage_permission": ["storage_permission_missing"],
    "break_app_both_permissions": ["sms_permission_missing", "storage_permission_missing"],
    "user_abroad_roaming_enabled_off": ["phone_roaming_off"],
    "user_abroad_roaming_disabled_on": ["line_roaming_off"],
    "user_abroad_roaming_disabled_off": ["phone_roaming_off", "line_roaming_off"],
}


@pytest.mark.slow
def test_our_atoms_give_every_official_task_its_official_outcome():
    """The solution is derived from the names of the faults alone, and graded by their criteria."""
    suite = load_suite("telecom", "official", data=shared("official"))
    callers = Callers(suite._strict_domain, OFFICIAL)
    db = suite._strict_domain.open(suite.domain.state)
    for theirs in suite.select():
        faults = re.search(r"\](.*)\[", theirs.id)[1].split("|")
        names = {name for fault in faults for name in OFFICIAL_FAULTS[fault]}
        (line,) = db.lines.where(phone_number=theirs.customer.knows["phone_number"])
        (customer,) = db.customers.having("line_ids", line.line_id)
        caller = replace(
            callers.caller(Dice(""), db, customer.customer_id),
            line=line,
            allowance_gb=allowance_gb(db, line),
            abroad_in="France" if any("abroad" in fault for fault in faults) else None,
            wanted_gb=2.0,
        )
        intent = theirs.tags["intent"]
        possible = (atom for group in groups(intent, caller, fixable=True) for atom in group)
        atoms = with_one_reboot([atom for atom in possible if atom.name in names])
        assert len(atoms) == len(names), theirs.id
        ours = compose_case(Dice(""), caller, intent, atoms).to_task(suite.domain, "t")
        # Their set-up writes a new overdue bill, where ours takes one from the account's history.
        start = suite.domain.open(start_state(suite.domain, theirs))
        bills = start.bills.where(customer_id=customer.customer_id, status="Overdue")
        calls = [
            replace(call, arguments=call.arguments | {"bill_id": bills[0].bill_id})
            if call.name == "send_payment_request"
            else call
            for call in ours.solution
        ]
        result = verdicts(suite, theirs, calls)
        assert (result.reference, result.strict) == (1, 1), theirs.id


@pytest.mark.slow
def test_fresh_official_tasks_keep_off_the_public_tasks_line_and_suit_the_official_policy():
    data = shared("official")
    official = load_suite("telecom", "official", data=data)
    tasks = list(islice(duetbench.generate(official, seed=1), 60))
    numbers = {task.customer.knows["phone_number"] for task in tasks}
    assert len(numbers) > 1
    assert numbers.isdisjoint(task.customer.knows["phone_number"] for task in official.select())
    assert not any("network_4g_only" in listed(task, "atoms") for task in tasks)
    fresh = replace(Suite.of(official._strict_domain, tasks), baselines=official.baselines)
    assert failures(fresh) == []
