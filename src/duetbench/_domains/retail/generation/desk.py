"""The maker of retail tasks for a database and a policy."""

from functools import cache

from duetbench import Domain
from duetbench._domains.retail.generation.atoms import ATOMS, BUILTIN_ONLY, callers
from duetbench._domains.retail.generation.policy import Policy
from duetbench._domains.retail.generation.scene import Scene
from duetbench._domains.scene import desk_of
from duetbench.kit.errands import Desk


def desk(domain: Domain, policy: Policy) -> Desk:
    atoms = (*ATOMS, *(BUILTIN_ONLY if policy.is_builtin else ()))
    keys = cache(lambda table: domain.state.keys(table))
    return desk_of(domain, atoms, callers.caller, lambda draw: Scene(draw, policy, keys))
