"""Strings and type annotations, read from Python source that is never imported or run."""

import ast
import operator
from collections.abc import Callable, Iterator
from enum import Enum
from functools import reduce
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, create_model

N = TypeVar("N", bound=ast.AST)

_PLAIN = {"str": str, "int": int, "float": float, "bool": bool, "dict": dict, "list": list}
_MODEL_CONFIGS = {"BaseModel": ConfigDict(), "BaseModelNoExtra": ConfigDict(extra="forbid")}


class Unreadable(Exception):
    """The source is not laid out as that of the pinned release."""


def nodes(tree: ast.AST, kind: type[N]) -> list[N]:
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def definition(scope: ast.AST, *names: str) -> ast.AST:
    """A class, a function or an assigned value, by its path of names."""
    for name in names:
        found = dict(_definitions(scope))
        if name not in found:
            raise Unreadable(name)
        scope = found[name]
    return scope


def _definitions(scope: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    for node in getattr(scope, "body", ()):
        match node:
            case ast.ClassDef(name=name) | ast.FunctionDef(name=name):
                yield name, node
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                yield name, value


def string(node: ast.AST, *slots: str) -> str:
    """A string's text. The expressions of an f-string become these `{slots}`, in order."""
    match node:
        case ast.Constant(value=str(text)) if not slots:
            return text
        case ast.Call(func=ast.Attribute(value=value, attr="strip"), args=[]):
            return string(value, *slots).strip()
        case ast.JoinedStr(values=parts):
            if sum(isinstance(part, ast.FormattedValue) for part in parts) == len(slots):
                names = iter(slots)
                return "".join(
                    string(part) if isinstance(part, ast.Constant) else f"{{{next(names)}}}"
                    for part in parts
                )
    raise Unreadable("a string")


class Types:
    """Rebuilds the types that a module's annotations name, so that pydantic gives their schemas."""

    def __init__(self, module: ast.Module, load: Callable[[str], ast.Module]) -> None:
        """`load` gives a module by its dotted name."""
        self._module, self._load = module, load
        self._named: dict[str, Any] = dict(_PLAIN)
        self._imported: dict[str, Types] = {}

    def of(self, node: ast.AST | None) -> Any:
        match node:
            case ast.Constant(value=None):
                return type(None)
            case ast.Name(id=name):
                if name not in self._named:
                    self._named[name] = self._find(name)
                return self._named[name]
            case ast.BinOp(left=left, op=ast.BitOr(), right=right):
                return self.of(left) | self.of(right)
            case ast.Subscript(value=ast.Name(id=generic), slice=inside):
                return self._generic(
                    generic, inside.elts if isinstance(inside, ast.Tuple) else [inside]
                )
            case ast.ClassDef(bases=[ast.Name(id="str"), ast.Name(id="Enum")]):
                return _enum(node)
            case ast.ClassDef(bases=[ast.Name(id=base)]) if base in _MODEL_CONFIGS:
                return self._model(node, _MODEL_CONFIGS[base])
        raise Unreadable("a type")

    def value(self, node: ast.expr) -> Any:
        """A default: a literal, or the member of an enumeration."""
        if isinstance(node, ast.Attribute):
            return self.of(node.value)[node.attr]
        return ast.literal_eval(node)

    def _find(self, name: str) -> Any:
        for node in self._module.body:
            match node:
                case ast.ImportFrom(module=str(module), names=names):
                    if any(alias.name == name for alias in names):
                        if module not in self._imported:
                            self._imported[module] = Types(self._load(module), self._load)
                        return self._imported[module].of(ast.Name(name))
        return self.of(definition(self._module, name))

    def _generic(self, name: str, arguments: list[ast.expr]) -> Any:
        literal: Any = Literal
        if name == "Literal":
            return literal[tuple(map(ast.literal_eval, arguments))]
        types = [self.of(argument) for argument in arguments]
        if name in ("List", "list"):
            return list.__class_getitem__(types[0])
        if name in ("Union", "Optional"):
            return reduce(operator.or_, [*types, None] if name == "Optional" else types)
        raise Unreadable(name)

    def _model(self, node: ast.ClassDef, config: ConfigDict) -> type[BaseModel]:
        fields: dict[str, Any] = {
            ast.unparse(line.target): (self.of(line.annotation), self._field(line.value))
            for line in node.body
            if isinstance(line, ast.AnnAssign)
        }
        return create_model(node.name, __doc__=ast.get_docstring(node), __config__=config, **fields)

    def _field(self, node: ast.expr | None) -> Any:
        match node:
            case None:
                return ...
            case ast.Call(func=ast.Name(id="Field"), args=args, keywords=keywords):
                options = {str(keyword.arg): self.value(keyword.value) for keyword in keywords}
                return Field(*map(self.value, args), **options)
        return self.value(node)


def _enum(node: ast.ClassDef) -> Any:
    members = {name: string(v) for name, v in _definitions(node) if isinstance(v, ast.Constant)}
    make: Any = Enum
    enum = make(node.name, members, type=str)
    enum.__doc__ = ast.get_docstring(node)
    return enum
