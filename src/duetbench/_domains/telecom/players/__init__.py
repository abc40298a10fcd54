"""Telecom's rule-based players: the `playbook` agent, the oracle and the scripted customer.

They import the domain, and never the other way round. They use private English readers, so they are
no example for a user's players: see retail's and banking's `baselines` for that. A "reading" is one
thing that the phone shows, such as whether airplane mode is on (`screens.py`).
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
