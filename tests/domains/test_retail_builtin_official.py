"""The official tasks, restated as our requests, must come out as their own solutions do.

Each entry was written from the task's scenario and the customer's records. It holds ids and wanted
options, and no outcome: the official `Policy` decides what is done.
"""

import pytest

from duetbench import Call
from duetbench._domains.retail.generation.decisions import HAND_OFF
from duetbench._domains.retail.official import official_suite
from tests.support.outside import shared
from tests.support.retail_requests import (
    MISTAKE,
    back,
    back_and_swap,
    but,
    cancel,
    cheapest,
    dearest,
    either,
    move,
    or_a_person,
    pay,
    reinstate,
    ship,
    swap,
)


def lamp(brightness, *sources):
    wishes = (cheapest(f"brightness={brightness}, power source={source}") for source in sources)
    return [either(*(swap(6390527, "Desk Lamp", wish) for wish in wishes))]


def cut_costs(budget):
    names = ("Action Camera", "Patio Umbrella", "Desk Lamp", "T-Shirt", "Backpack")
    everything = [part for name in names for part in (name, cheapest())]
    return [
        either(
            cancel(9348897, "Action Camera"),
            swap(9348897, *everything, at_most=budget),
            cancel(9348897),
        )
    ]


def bicycle_and_puzzle(*themes):
    puzzles = (but(f"pieces=1500, theme={theme}") for theme in themes)
    bicycle = "Bicycle", cheapest("frame size=large")
    return [
        either(*(swap(3916020, *bicycle, "Jigsaw Puzzle", p, on="visa") for p in puzzles)),
        swap(4689314, "Digital Camera", but("resolution=20MP"), on="visa"),
    ]


KEYBOARD, BOOTS, BOTTLE = "Mechanical Keyboard", "Hiking Boots", "Water Bottle"
EARBUDS, SPEAKER, PURIFIER = "Wireless Earbuds", "Bluetooth Speaker", "Air Purifier"
THERMOSTAT = "Smart Thermostat", but("compatibility=Google Assistant")
CLICKY = swap(2378156, KEYBOARD, but("switch type=clicky"), *THERMOSTAT)
PURPLE = "T-Shirt", but("color=purple, size=S, style=v-neck, material=polyester")
NOT_GAMING = BOTTLE, "Action Camera", "Backpack"
UPGRADES = (
    BOTTLE,
    dearest(),
    KEYBOARD,
    dearest(),
    "Running Shoes",
    dearest("size=9"),
    "Makeup Kit",
    dearest(),
)
HIGHWAY = {
    "address1": "101 Highway",
    "address2": "",
    "city": "New York",
    "state": "NY",
    "zip": "10001",
}
OFFICE_ITEMS = cancel(1845024, KEYBOARD, "Headphones", "Office Chair")
TYPO = {"address1": "445 Maple Drive"}
EASIEST = [
    ship(9583042, **TYPO),
    ship(4082615, **TYPO),
    move(9583042, **TYPO),
    either(
        *(
            swap(4082615, "Jigsaw Puzzle", cheapest(f"difficulty level=beginner, pieces={n}"))
            for n in (500, 1000, 1500)
        )
    ),
]
GREY_BACKPACK = [
    ship(5270061, "home"),
    swap(5270061, "Backpack", cheapest("size=medium, material=polyester, color=grey"), on="paypal"),
]
JACKET = swap(2466703, "Fleece Jacket", but("color=red, zipper=half"))
SKATEBOARDS = back(7553978, "Skateboard", "Smart Watch")
LAPTOP = "Laptop", cheapest("processor=i7, ram=8GB, storage=1TB SSD")
GREEN_SPEAKER = [ship(6750959, 3407479), swap(6750959, SPEAKER, cheapest("color=green"))]
WATCH = [
    ship(4219264, 3445693),
    either(
        swap(4219264, "8886009523", but("strap material=metal, dial color=white")),
        swap(4219264, "8886009523", cheapest("strap material=metal")),
    ),
]
NIGHT_MODE = PURIFIER, but("room size=large, features=night mode")
RED_LUGGAGE = [
    back(6239298, "Bookshelf", "Jigsaw Puzzle"),
    back(9218746, "Backpack"),
    ship(4860251, "home"),
    swap(4860251, "Luggage Set", but("color=red")),
]
BLACK_DIAL = swap(9810810, "Wristwatch", but("dial color=black"))

REQUESTS = {
    0: [
        either(
            CLICKY, swap(2378156, KEYBOARD, but("switch type=clicky, backlight=none"), *THERMOSTAT)
        )
    ],
    1: [either(CLICKY, swap(2378156, *THERMOSTAT))],
    2: [back(2378156, "Vacuum Cleaner", "Headphones", "Smart Watch")],
    3: [swap(4776164, *PURPLE)],
    4: [swap(4776164, *PURPLE), swap(6247578, *PURPLE)],
    5: [back(6390527, BOTTLE)],
    6: lamp("low", "battery", "USB", "AC adapter"),
    7: lamp("low", "AC adapter", "battery", "USB"),
    8: lamp("high", "battery", "USB", "AC adapter"),
    9: lamp("high", "AC adapter", "battery", "USB"),
    10: [or_a_person(back(5490111, to="paypal")), or_a_person(back(7387996, to="visa"))],
    11: [
        either(back(5490111, to="paypal"), back(5490111)),
        either(back(7387996, to="visa"), back(7387996)),
    ],
    12: [or_a_person(back(5490111, *NOT_GAMING, to="paypal"))],
    13: [either(back(5490111, *NOT_GAMING, to="paypal"), back(5490111, *NOT_GAMING, to="visa"))],
    14: [back(5490111, KEYBOARD), back(7387996, "Gaming Mouse")],
    15: [swap(5199551, BOOTS, cheapest("size=8, material=synthetic"), on="paypal")],
    16: [cancel(5199551), cancel(8665881), back(9389413, "Smart Watch")],
    17: [ship(8665881, address2="Suite 641")],
    18: [
        either(
            swap(2890441, "Office Chair", but()),
            swap(2890441, "Office Chair", cheapest("color=gray, armrest=fixed, material=leather")),
        )
    ],
    20: [
        either(swap(9911714, *UPGRADES, on="gift_card"), swap(9911714, *UPGRADES, on="paypal")),
        swap(4967593, "Office Chair", dearest(), "Backpack", dearest(), on="paypal"),
    ],
    21: [swap(9911714, "Running Shoes", "4107812777", KEYBOARD, "1421289881", on="gift_card")],
    22: [ship(4967593, **HIGHWAY), ship(9911714, **HIGHWAY), ship(5733668, **HIGHWAY)],
    23: [
        swap(3947049, "Cycling Helmet", but("size=M, color=red, ventilation=high")),
        swap(6876713, "Luggage Set", but("piece count=2-piece, color=black, material=softshell")),
        swap(3561391, "Grill", but("type=charcoal, size=medium, features=rotisserie")),
    ],
    26: [back(5565470, "Electric Kettle", KEYBOARD)],
    27: [
        either(
            back_and_swap(7181492, ["Garden Hose", "Backpack"], BOOTS, but("waterproof=yes")),
            swap(7181492, BOOTS, but("waterproof=yes")),
        )
    ],
    28: [
        back(3792453),
        back(7181492, "Garden Hose", "Backpack"),
        back(5565470, KEYBOARD, "Pet Bed"),
        cancel(2575533, "Garden Hose"),
    ],
    29: [
        swap(3792453, "Skateboard", dearest("deck material=bamboo, length=28 inch")),
        swap(7181492, "Garden Hose", "5206946487"),
    ],
    30: [
        either(swap(2692684, "Tablet", but()), back(2692684)),
        cancel(9373487),
        back(7449508, "Sneakers"),
    ],
    31: [cancel(9373487), cancel(5481803, BOOTS), back(7449508, "Sneakers")],
    32: [cancel(9373487), cancel(5481803, BOOTS, "Electric Kettle"), back(7449508, "Sneakers")],
    33: [either(OFFICE_ITEMS, move(1845024))],
    34: [either(OFFICE_ITEMS, ship(1845024, "home"))],
    35: [
        back(8528674, "6704763132"),
        either(
            *(
                swap(9672333, "1684786391", wish)
                for wish in (
                    but("screen size=13-inch"),
                    cheapest("screen size=13-inch, processor=i5, color=silver"),
                    cheapest("screen size=13-inch, processor=i5, color=black"),
                )
            )
        ),
    ],
    36: cut_costs(1131),
    37: cut_costs(1150),
    38: cut_costs(950),
    39: [move(5285031)],
    40: [either(pay(4923227, "gift_card"), pay(4923227, "visa"))],
    41: EASIEST,
    42: EASIEST,
    43: [move(7895761)],
    44: [swap(9300146, "Desk Lamp", cheapest(), on="gift_card")],
    45: [swap(9502127, "6259501109", cheapest("type=canister, bagged/bagless=bagless"))],
    46: [back(9502127, PURIFIER, "6259501109")],
    47: [back(9502127, PURIFIER, "2872451762")],
    48: [back(9502127, PURIFIER)],
    49: [swap(3470184, "2757705742", "1646531091")],
    50: [or_a_person(reinstate(8859225))],
    51: [back(4689314, "Digital Camera")],
    52: [swap(4689314, "Digital Camera", but("zoom=10x"), on="paypal")],
    53: [back(3916020, "Bicycle")],
    54: [
        cancel(4836353),
        cancel(7342738),
        back(4597054),
        swap(7773202, BOOTS, cheapest("size=12, material=leather"), at_most="paid"),
    ],
    55: [cancel(4836353), cancel(7342738), back(4597054), back(7773202)],
    56: [either(cancel(4284542, PURIFIER), swap(4284542, PURIFIER, cheapest(), on="gift_card"))],
    57: [either(cancel(4284542, PURIFIER), cancel(4284542, to="gift_card"))],
    59: [
        cancel(8268610),
        ship(
            2702727,
            address1="1234 Elm St",
            address2="",
            city="Springfield",
            state="IL",
            zip="62701",
        ),
    ],
    60: [
        swap(
            5061109, EARBUDS, cheapest("color=blue, water resistance=not resistant"), at_most="paid"
        )
    ],
    61: [
        either(
            *(
                swap(5061109, EARBUDS, wish, at_most="paid")
                for wish in (but("color=blue"), cheapest("color=blue"))
            )
        )
    ],
    62: [either(cancel(5061109, SPEAKER), swap(5061109, SPEAKER, cheapest(), at_most=100))],
    63: [either(cancel(5061109, SPEAKER), swap(5061109, SPEAKER, cheapest(), at_most=300))],
    64: [
        either(
            *(
                swap(
                    7464385,
                    "Action Camera",
                    cheapest(f"waterproof=yes, resolution={r}"),
                    at_most="paid",
                )
                for r in ("5K", "4K", "1080p")
            )
        )
    ],
    65: [swap(5362037, "Bookshelf", cheapest(), into="Action Camera")],
    66: [
        either(
            swap(3361211, "Luggage Set", cheapest(), into="Fleece Jacket"),
            back(3361211, "Luggage Set"),
            cancel(3361211),
        )
    ],
    69: [either(back(2417020, "Laptop"), cancel(2417020))],
    70: [swap(3947049, "Cycling Helmet", but("size=M, ventilation=high, color=blue"))],
    71: GREY_BACKPACK,
    72: GREY_BACKPACK,
    73: [back(5272531, "Electric Toothbrush", "Electric Kettle", BOOTS)],
    74: [
        swap(
            5166363,
            "Laptop",
            cheapest("processor=i9, storage=256GB SSD, color=silver"),
            on="credit_card",
        ),
        cancel(3189752),
    ],
    75: [
        swap(
            6908222,
            EARBUDS,
            but("color=black, battery life=4 hours, water resistance=not resistant"),
        )
    ],
    76: [
        either(cancel(8367380, "Fleece Jacket", why=MISTAKE), cancel(8367380, why=MISTAKE)),
        either(
            swap(1242543, "Skateboard", but("deck material=maple, length=34 inch, design=graphic")),
            cancel(1242543),
        ),
    ],
    77: [swap(1671835, "Perfume", but("size=100ml"))],
    78: [
        ship(5056519, 8277957),
        swap(5056519, "Makeup Kit", but("skin tone=dark, brand=Brand A")),
        cancel(5995614, why=MISTAKE),
    ],
    79: [
        either(
            *(
                swap(8661412, BOTTLE, wish)
                for wish in (
                    but("capacity=1000ml, material=glass, color=red"),
                    cheapest("capacity=1000ml, color=red"),
                )
            )
        )
    ],
    80: [
        swap(
            7209932,
            "T-Shirt",
            but("color=red, size=XXL, material=cotton, style=crew neck"),
            on="gift_card",
        )
    ],
    81: [
        cancel(3289292, BOOTS, "Wristwatch", KEYBOARD),
        either(
            cancel(9722559, "Portable Charger", "Fleece Jacket", "Running Shoes"), cancel(9722559)
        ),
    ],
    82: [either(back(9571698, "Tablet", to="credit_card"), back(9571698, to="gift_card"))],
    83: [
        either(back(9571698, "Tablet", to="credit_card"), back(9571698, "Tablet", to="gift_card"))
    ],
    84: [back(9571698, "Tablet", to="gift_card")],
    85: [JACKET],
    86: [JACKET, move(1994898)],
    87: [*(ship(number, 1994898) for number in (2166301, 2466703, 6832752)), move(1994898)],
    88: [either(swap(8835847, "Bookshelf", but("height=4 ft")), cancel(8835847, why=MISTAKE))],
    89: [either(swap(4680753, KEYBOARD, cheapest(), at_most=200), back(4680753, KEYBOARD))],
    91: [
        SKATEBOARDS,
        either(swap(3239882, "E-Reader", but()), swap(3239882, "E-Reader", but("storage=32GB"))),
    ],
    92: [SKATEBOARDS, back(3239882, "E-Reader")],
    93: [swap(4073673, *LAPTOP)],
    94: [swap(2905754, *LAPTOP)],
    95: [swap(4073673, *LAPTOP), swap(2905754, *LAPTOP)],
    96: GREEN_SPEAKER,
    97: GREEN_SPEAKER,
    98: [
        *bicycle_and_puzzle("animals", "art"),
        either(cancel(8855135, "Skateboard"), cancel(8855135)),
    ],
    99: [*bicycle_and_puzzle("art", "animals"), cancel(8855135, "Skateboard")],
    100: [
        swap(
            3295833,
            "Luggage Set",
            but("color=red"),
            "Skateboard",
            but("length=34 inch, design=custom"),
            on="credit_card",
        ),
        back(8488728, BOOTS),
    ],
    101: [*WATCH, swap(6729841, *NIGHT_MODE)],
    102: [*WATCH, swap(3445693, *NIGHT_MODE)],
    103: RED_LUGGAGE,
    104: [*RED_LUGGAGE, back(8660475, "Bookshelf")],
    105: [
        swap(
            4316152,
            "Tea Kettle",
            but("material=ceramic, stovetop compatibility=gas"),
            "Tea Kettle",
            but("capacity=1.5 liters, stovetop compatibility=gas"),
        )
    ],
    106: [swap(3388163, "T-Shirt", cheapest("size=XL, material=cotton, color=black"))],
    107: [
        either(
            swap(1304208, BOOTS, but()),
            swap(1304208, BOOTS, but("size=9, material=leather, waterproof=yes")),
        ),
        swap(8353027, "Jigsaw Puzzle", but("pieces=1000, theme=fantasy")),
    ],
    108: [back(1679211, "E-Reader", "Jigsaw Puzzle", "T-Shirt")],
    109: [ship(1603792, 1092119), move(1092119), swap(1603792, "Tablet", cheapest())],
    110: [ship(1092119, 1603792), move(1603792), swap(1603792, "Tablet", cheapest())],
    111: [
        ship(3730488, 3964602),
        swap(3730488, "Laptop", cheapest("processor=i5, storage=256GB SSD, color=space grey")),
        BLACK_DIAL,
    ],
    112: [ship(3730488, 3964602), swap(3730488, "Laptop", "9844888101"), BLACK_DIAL],
    113: [cancel(5056519, why=MISTAKE), cancel(5995614, why=MISTAKE)],
}

# Not restated: 24, 67 and 68 only ask questions in the end, and 19, 25, 58 and 90 have conditions
# that our requests cannot state.
DISPUTED = {
    26: "hand-off",  # The solution ends in one that the scenario gives no cause for.
    52: "#W4689314",  # Only the zoom is to change, but the solution changes the resolution too.
    98: "exchange_payment_method_id",  # The solution charges the card that paid, not the other.
}


@pytest.fixture(scope="module")
def suite():
    return official_suite(shared("official"))


def ours(domain, requests):
    state, handed_off = domain.state, False
    for request in requests:
        decision = request(domain.open(state))
        for call in decision.ruling.calls if decision else ():
            effect = domain.call(state, call)
            assert not effect.error, f"the rules allowed {call}, but: {effect.text}"
            state, handed_off = effect.state, handed_off or call == HAND_OFF
    return state, handed_off


def theirs(domain, task):
    state, actions = domain.state, task.reference.actions
    for action in actions:
        state = domain.call(state, Call(action.name, action.arguments)).state
    return state, any(action.name == HAND_OFF.name for action in actions)


def departures(suite, number):
    domain = suite._strict_domain
    state, handed_off = ours(domain, REQUESTS[number])
    gold, gold_handed_off = theirs(domain, suite.tasks[str(number)])
    changes = [f"{c.where}: {c.sides()}" for c in gold.diff(state, equivalent=True)]
    return changes + ["hand-off"] * (handed_off != gold_handed_off)


@pytest.mark.parametrize("number", [n for n in REQUESTS if n not in DISPUTED])
def test_our_rules_reach_the_official_outcome(suite, number):
    assert departures(suite, number) == []


@pytest.mark.parametrize(("number", "place"), DISPUTED.items())
def test_a_solution_that_departs_from_its_scenario_differs_only_there(suite, number, place):
    found = departures(suite, number)
    assert found
    assert all(place in departure for departure in found)
