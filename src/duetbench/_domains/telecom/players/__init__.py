"""The baselines that know telecom. They play the domain, and the domain knows nothing of them.

They read English with private parts that are tuned too often to freeze, and so are no model for a
user's players. Retail's and banking's `baselines` show what the public API allows.
"""

from collections.abc import Mapping

from duetbench._domains.telecom.domain import telecom
from duetbench._domains.telecom.players.oracle import telecom_oracle
from duetbench._domains.telecom.players.phrasebook import PhonePhrasebook
from duetbench._domains.telecom.players.playbook import playbook
from duetbench._players.baselines.customer import scripted_with
from duetbench.kit import Seat

BASELINES: Mapping[str, Seat] = {
    "playbook": lambda _: playbook,
    "oracle": telecom_oracle(),
    "scripted": scripted_with(telecom, PhonePhrasebook),
}
