"""How the ready-made rules are told which tools they are about."""

from collections.abc import Sequence

from duetbench._core.errors import InputError, suggest
from duetbench._core.world.domain import Domain, Named

Tools = Named | Sequence[Named]
"""A tool, its name, or a list of either."""


def names_of(domain: Domain, tools: Tools) -> list[str]:
    named = [tools] if isinstance(tools, str) or callable(tools) else tools
    names = [tool if isinstance(tool, str) else tool.__name__ for tool in named]
    known = domain.tools | domain.hidden
    for name in names:
        if name not in known:
            raise InputError(f"The domain has no tool {name!r}. {suggest(name, known)}")
    return names


def writes_of(domain: Domain, on: Tools | None) -> list[str]:
    """By default, every tool with which the agent changes something."""
    tools = [*domain.tools.values(), *domain.hidden.values()]
    writes = [t.name for t in tools if (t.side, t.kind) == ("agent", "write")]
    if names := writes if on is None else names_of(domain, on):
        return names
    raise InputError("This rule would be about no tool. State it after the tools are defined.")
