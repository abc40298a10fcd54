"""Built-in domains are written as a user's domain is."""

import ast
import inspect
from importlib import import_module
from pathlib import Path

import pytest

import duetbench

PUBLIC = ("duetbench", "duetbench.kit", "duetbench.kit.errands")
OWN = "duetbench._domains"
EXEMPT = (f"{OWN}.catalog", f"{OWN}.telecom.players")
HOME = Path(duetbench.__file__).parent


def is_private(name):
    return name.startswith("_") and not name.startswith("__")


def is_outside(module):
    return module.split(".")[0] == "duetbench" and not f"{module}.".startswith(f"{OWN}.")


def members_defined(tree):
    """The private methods, class attributes and attributes of `self` that this code defines."""
    names = set()
    for cls in (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)):
        for member in cls.body:
            targets = getattr(member, "targets", [getattr(member, "target", member)])
            names |= {getattr(t, "id", getattr(t, "name", "")) for t in targets}
        for node in ast.walk(cls):
            stored = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
            if stored and ast.unparse(node.value) == "self":
                names.add(node.attr)
    return set(filter(is_private, names))


def private_imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (a.name for a in node.names if is_outside(a.name) and a.name not in PUBLIC)
        elif isinstance(node, ast.ImportFrom) and node.level:
            yield ast.unparse(node)
        elif isinstance(node, ast.ImportFrom) and is_outside(node.module):
            offered = import_module(node.module).__all__ if node.module in PUBLIC else ()
            yield from (f"{node.module}.{a.name}" for a in node.names if a.name not in offered)


def private_members(tree):
    own = members_defined(tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and is_private(node.attr) and node.attr not in own:
            yield node.attr
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            if node.value.startswith("duetbench.") and is_outside(node.value):
                yield node.value
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("attr"):
            names = (str(a.value) for a in node.args[1:2] if isinstance(a, ast.Constant))
            yield from filter(is_private, names)


def private_overrides(tree, namespace):
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            for base in namespace[node.name].__mro__[1:]:
                if is_outside(base.__module__):
                    inherited = members_defined(ast.parse(inspect.getsource(base)))
                    yield from members_defined(node) & inherited


def reaches(code, namespace):
    tree = ast.parse(code)
    return {*private_imports(tree), *private_members(tree), *private_overrides(tree, namespace)}


@pytest.mark.slow
def test_no_built_in_domain_reaches_past_the_public_api():
    found = {}
    for path in (HOME / "_domains").rglob("*.py"):
        name = ".".join(path.relative_to(HOME.parent).with_suffix("").parts)
        module = import_module(name.removesuffix(".__init__"))
        if not name.startswith(EXEMPT):
            found[name] = reaches(path.read_text(encoding="utf-8"), vars(module))
    assert f"{OWN}.banking.bank" in found
    assert {name: private for name, private in found.items() if private} == {}


@pytest.mark.parametrize(
    ("code", "private"),
    [
        (
            "if TYPE_CHECKING:\n from duetbench._core.world.tools import X",
            "duetbench._core.world.tools.X",
        ),
        ("import duetbench._core.errors", "duetbench._core.errors"),
        ("from duetbench import _core", "duetbench._core"),
        ("from ... import _world", "from ... import _world"),
        ("import_module('duetbench._core.errors')", "duetbench._core.errors"),
        ("def tool(db): return db._rows", "_rows"),
        ("getattr(db, '_rows')", "_rows"),
        ("class Mine(Db):\n def f(self): return self._state", "_state"),
        ("class Mine(Db):\n def f(self): self._rows = {}", "_rows"),
        ("class Mine(Db):\n def _row(self): ...", "_row"),
    ],
)
def test_each_way_of_reaching_is_noticed(code, private):
    assert reaches(code, {"Mine": type("Mine", (duetbench.Db,), {})}) == {private}
