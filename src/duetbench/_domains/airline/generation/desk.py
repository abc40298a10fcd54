"""The maker of airline tasks for a database and a policy."""

from functools import cache

from duetbench import Domain
from duetbench._domains.airline.generation.atoms import ATOMS
from duetbench._domains.airline.generation.policy import Policy
from duetbench._domains.airline.generation.scene import Scene, caller
from duetbench._domains.airline.generation.timetable import Timetable
from duetbench._domains.scene import desk_of
from duetbench.kit.errands import Desk


def desk(domain: Domain, policy: Policy) -> Desk:
    """The data is not read until the first task is made."""

    @cache
    def surroundings() -> tuple[Timetable, list[str]]:
        db = domain.open(domain.state)
        return Timetable(db), db.users.keys()

    return desk_of(domain, ATOMS, caller, lambda draw: Scene(draw, policy, *surroundings()))
