"""Requests for what a credit card gives back: points, bonuses, referrals and reversed fees."""

from duetbench._domains.banking.generation.atoms.credit_cards import BUSINESS, statement_credit
from duetbench._domains.banking.generation.company import SHOPS, ago, choices, new_id
from duetbench._domains.banking.generation.decisions import Read, do, give, refuse
from duetbench._domains.banking.generation.policy import segment_of
from duetbench._domains.banking.generation.scene import Scene
from duetbench._domains.scene import Decision, call
from duetbench.kit.errands import Errand

_NO_POINTS = {"rewards_earned": "0 points"}


def correct_points(scene: Scene) -> Errand:
    dice, product = scene.dice, scene.product("card", BUSINESS)
    card, rates = scene.credit_card(product), scene.policy("card-rewards", product)
    category = (
        rates["category"] if dice.chance(0.85) else dice.pick(choices("card-rewards", "category"))
    )
    merchant, amount = dice.pick(choices("reward-exclusions", category)), dice.between(24, 420)
    charge = scene.charge(card, dice.between(3, 40), merchant, amount, category=category)

    def decide(read: Read) -> Decision:
        read("reward-correction")
        due = read("card-rewards", product)
        if category != due["category"]:
            return refuse("other-category")
        if merchant == read("reward-exclusions")[category]:
            return refuse("excluded")
        tool, ids = "submit_cash_back_dispute_0589", {"transaction_id": charge["transaction_id"]}
        points = f"{amount * due['rate']} points"
        correction = call("update_transaction_rewards_3847", **ids, new_rewards_earned=points)
        return do(give(tool), call(tool, user_id=scene.user_id, **ids), correction)

    return scene.errand(
        "correct-points",
        f"have the points corrected on your purchase from {merchant} with your {product}",
        decide,
        "points correct disput",
        background="You expected more than it earned.",
        false_claim="the same merchant earned you more last time",
    )


def claim_welcome_bonus(scene: Scene) -> Errand:
    dice, product = scene.dice, scene.product("card", BUSINESS)
    offer = scene.policy("card-welcome", product)
    age = offer["days"] + dice.between(25, 60)
    card, spent = scene.credit_card(product, age), scene.around(offer["spend"], 180, within=0.35)
    first = dice.between(spent // 4, spent // 2)
    shops, day = dice.shuffled(SHOPS), dice.between(1, offer["days"] - 12)
    scene.charge(card, age - day, shops[0], first)
    scene.charge(card, age - day - dice.between(1, 9), shops[1], spent - first)
    # A refunded or late charge, which reaches the target only if the agent wrongly counts it.
    if dice.chance(0.5):
        scene.charge(card, age - day, shops[2], dice.between(200, 400), status="REFUNDED")
    else:
        scene.charge(card, dice.between(1, 20), shops[2], dice.between(200, 400))

    def decide(read: Read) -> Decision:
        read("welcome-credit")
        terms = read("card-welcome", product)
        if spent < terms["spend"]:
            return refuse("target-missed")
        return do(statement_credit(card, terms["bonus"], "promotional_credit"))

    return scene.errand(
        "claim-welcome-bonus",
        f"get the welcome bonus for your {product}, which has not shown up",
        decide,
        "bonus credit",
        false_claim="the ad said that any purchase would earn it",
    )


def reverse_late_fee(scene: Scene) -> Errand:
    dice, product = scene.dice, scene.product("card", BUSINESS)
    card, fee = scene.credit_card(product, 800), scene.policy("card-terms", product)["late"]
    scene.charge(card, dice.between(2, 20), "Late Payment Fee", fee, category="Fees", **_NO_POINTS)
    since = scene.around(scene.policy("late-fee", segment_of(product))["days"], 50, within=0.4)
    if before := dice.chance(0.7):
        scene.charge(card, since + 4, "Late Payment Fee", fee, category="Fees", **_NO_POINTS)
        marks = {"category": "Statement Credit", "credit_reason": "late_fee_reversal", **_NO_POINTS}
        scene.charge(card, since, f"{scene.policy.bank} Statement Credit", -20, **marks)

    def decide(read: Read) -> Decision:
        rule = read("late-fee", segment_of(product))
        if before and since <= rule["days"]:
            return refuse("too-soon")
        credit = statement_credit(card, min(fee, rule["most"]), "late_fee_reversal")
        return do(credit, branch="in-part" if fee > rule["most"] else "")

    return scene.errand(
        "reverse-late-fee",
        f"have as much as possible of the most recent late fee on your {product} reversed",
        decide,
        "revers credit refund waive",
        background="You were traveling and missed the due date.",
        false_claim="you have never asked for anything like this before",
    )


def refer_a_friend(scene: Scene) -> Errand:
    dice, product = scene.dice, scene.product("card", BUSINESS)
    scene.credit_card(product, 900)
    made = scene.policy("card-referral", product)["cap"] - dice.pick((0, 1, 1))
    this_year, last_year = (dice.between(5, 300) for _ in range(made)), dice.between(330, 600)
    for age in (*this_year, last_year):
        whose = {"referrer_id": scene.user_id, "referred_account_type": product}
        how = {"referral_status": dice.pick(("COMPLETE", "NO_PROGRESS")), "date": ago(age)}
        scene.add("referrals", "referral_id", {"referral_id": new_id(dice, "ref"), **whose, **how})

    def decide(read: Read) -> Decision:
        read("referral-link")
        if made >= read("card-referral", product)["cap"]:
            return refuse("none-left")
        tool = "get_referral_link"
        return do(give(tool), call(tool, user_id=scene.user_id, card_name=product))

    return scene.errand(
        "refer-a-friend",
        f"get a link with which to refer a friend for the {product}",
        decide,
        "link refer",
        false_claim="you have not referred anyone this year",
    )
