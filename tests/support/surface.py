"""Lists what a program can rely on. `python -m tests.support.surface` prints tests/surface.txt.

A line is a thing and its parts. A parameter that can be given by position has its place before
it, and one that must be given has `!` after it.
"""

import inspect
import typing
from contextlib import suppress
from importlib import import_module
from types import SimpleNamespace
from typing import Protocol

from pydantic import BaseModel

from duetbench import Domain
from duetbench._commands.cli.app import VERBS, app_with
from duetbench._core.world.db import Rows
from duetbench._runs.serve.routes import routes

app = app_with([verb.split()[0] for verb in VERBS])
MODULES = ["duetbench", "duetbench.kit", "duetbench.kit.errands", "duetbench.rl"]
MODULES += ["duetbench.rl.gymnasium", "duetbench.rl.pettingzoo"]
STORAGE = {"Base", "Layout", "Marks", "Searcher"}
"""Reachable from public objects, and declared private in docs/python.md."""


def surface():
    things = dict([*_python(), *_commands(app, "duet")])
    served = routes(SimpleNamespace(site=None))
    things["duet serve, routes"] = [f"{route.method}{route.path}" for route in served]
    return things


def _python():
    exported, reached = {}, {}
    for name in MODULES:
        module = import_module(name)
        yield name, sorted(module.__all__)
        exported |= {f"{name}.{one}": getattr(module, one) for one in sorted(module.__all__)}
    for name, thing in exported.items():
        if _is_ours(thing):
            yield from _members(name, thing)
            if not issubclass(thing, BaseModel | Exception) and Protocol not in thing.__bases__:
                yield f"{name}()", _parameters(thing)
        elif inspect.isfunction(thing):
            yield f"{name}()", _parameters(thing)
        _reach(thing, reached)
    yield "a Domain that was made", sorted(one for one in vars(Domain("x")) if one[0] != "_")
    _reach(Rows, reached)
    shown = {base for one in exported.values() if _is_ours(one) for base in one.__mro__}
    for kind in sorted(reached.keys() - shown, key=lambda kind: kind.__name__):
        yield from _members(f"a returned {kind.__name__}", kind)


def _is_ours(thing):
    return inspect.isclass(thing) and thing.__module__.startswith("duetbench")


def _own_members(kind):
    found = {}
    for base in filter(_is_ours, reversed(kind.__mro__)):
        found |= dict.fromkeys(inspect.get_annotations(base)) | dict(vars(base))
    return {name: one for name, one in found.items() if not name.startswith(("_", "model_"))}


def _members(name, kind):
    members = _own_members(kind)
    yield name, sorted(members)
    for member in sorted(members):
        if inspect.isfunction(members[member]) or isinstance(members[member], classmethod):
            yield f"{name}.{member}()", _parameters(getattr(kind, member))


def _parameters(function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    parts = []
    for place, one in enumerate(parameters):
        if one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            parts.append("*" if one.kind is one.VAR_POSITIONAL else "**")
        else:
            position = "" if one.kind is one.KEYWORD_ONLY else f"{place}:"
            parts.append(position + one.name + "!" * (one.default is one.empty))
    return parts


def _reach(thing, reached):
    """Collects the classes of what it holds and returns."""
    if isinstance(thing, list):
        parts = thing
    elif typing.get_origin(thing):
        parts = [typing.get_origin(thing), *typing.get_args(thing)]
    elif inspect.isfunction(thing):
        parts = [_hints(thing).get("return"), inspect.signature(thing).return_annotation]
    elif _is_ours(thing) and thing not in reached and thing.__name__ not in STORAGE:
        reached[thing] = None
        members = _own_members(thing)
        parts = [hint for name, hint in _hints(thing).items() if name in members]
        for one in members.values():
            parts += [getattr(one, inner, one) for inner in ("fget", "func", "__func__")]
    else:
        parts = []
    for part in parts:
        _reach(part, reached)


def _hints(thing):
    with suppress(NameError):  # Imported for the type checker alone.
        return typing.get_type_hints(thing)
    return {}


def _commands(group, name):
    for word in sorted(word for word in group if not word.startswith("-")):
        command = group[word]
        if command.default_command:
            arguments = command.assemble_argument_collection(
                default_parameter=app.default_parameter
            )
            leaves = [one for one in arguments if one.parse and not one.children]
            yield f"{name} {word}", sorted(flag for one in leaves for flag in one.names)
        yield from _commands(command, f"{name} {word}")


if __name__ == "__main__":
    for thing, parts in surface().items():
        print(f"{thing}:", *parts)
