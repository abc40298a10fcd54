"""YAML and JSON as trees of nodes.

Only the parsers' syntax is used, and none of YAML's guesses: NO, 007 and 1:30 stay as they are.
"""

import json
import re
from dataclasses import dataclass, replace

import yaml

from duetbench._core.text import encodable
from duetbench._tasks.authoring import limits
from duetbench._tasks.authoring.files import tidy
from duetbench._tasks.authoring.nodes import Node, Style
from duetbench._tasks.authoring.spelling import numbers_in

_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_NULLS = ("null", "Null", "NULL", "~")
_TAGS: dict[str, Style] = {"tag:yaml.org,2002:str": "quoted", "!unknown": "unknown"}
_CURLY = {"“": "”", "‘": "’", "„": "“”", "”": "”", "«": "»"}
_TOO_DEEP = f"this is nested deeper than the limit of {limits.DEPTH} levels."
_TOO_MUCH = (
    "the file holds more than the limit of {:,} {}, counting each alias as what it stands for."
)
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}\n]|[^\s,:\[\]{}"]+')


@dataclass(slots=True)
class _Size:
    """What a value adds to a file, each time that it or an alias of it is written."""

    values: int = 1
    characters: int = 0
    depth: int = 0


@dataclass
class _Unfinished:
    """A list or mapping whose end has not come yet."""

    node: Node
    anchor: str | None
    values_before: int
    characters_before: int
    flow: bool
    key: Node | None = None
    merged: Node | None = None
    depth: int = 1


class _Tree:
    """Builds documents value by value, and stops as soon as one is beyond a limit."""

    def __init__(self, file: str) -> None:
        self.source = f"{file}, line"
        self.documents: list[Node] = []
        self.open: list[_Unfinished] = []
        self._anchors: dict[str, tuple[Node, _Size]] = {}
        self._values = self._characters = 0

    def begin(self, node: Node, anchor: str | None = None, flow: bool = False) -> None:
        self.open.append(_Unfinished(node, anchor, self._values, self._characters, flow))
        self._count(node, _Size())

    def end(self) -> None:
        last = self.open.pop()
        if last.merged:
            merged: dict[str, Node] = {}
            for defaults in reversed(last.merged.members()):
                merged |= defaults.mapping("What << merges")
            last.node.value = merged | last.node.mapping("A mapping")
        values = self._values - last.values_before
        characters = self._characters - last.characters_before
        self._place(last.node, last.anchor, _Size(values, characters, last.depth))

    def scalar(self, node: Node, anchor: str | None = None) -> None:
        size = _Size(1, len(node.value or ""))
        self._count(node, size)
        self._place(node, anchor, size)

    def alias(self, at: Node, anchor: str) -> None:
        if anchor not in self._anchors:
            raise at.error(
                f"*{anchor} refers to nothing above it. If it is text, put it in quotes."
            )
        node, size = self._anchors[anchor]
        self._count(at, size)
        self._place(node, None, size)

    def _count(self, at: Node, size: _Size) -> None:
        self._values += size.values
        self._characters += size.characters
        if self._values > limits.VALUES:
            raise at.error(_TOO_MUCH.format(limits.VALUES, "values"))
        if self._characters > limits.CHARACTERS:
            raise at.error(_TOO_MUCH.format(limits.CHARACTERS, "characters"))
        if len(self.open) + size.depth > limits.DEPTH:
            raise at.error(_TOO_DEEP)

    def _place(self, node: Node, anchor: str | None, size: _Size) -> None:
        if anchor:
            self._anchors[anchor] = node, size
        if not self.open:
            self.documents.append(node)
            return
        parent = self.open[-1]
        parent.depth = max(parent.depth, size.depth + 1)
        if isinstance(parent.node.value, list):
            parent.node.value.append(node)
        elif parent.key is None:
            parent.key = node
        else:
            key, parent.key = parent.key, None
            name, entries = key.text("A key"), parent.node.mapping("A mapping")
            if name in entries or (name == "<<" and parent.merged):
                raise key.error(f"{name!r} is given twice, and one would be lost. Keep one.")
            if name == "<<":
                parent.merged = node
            else:
                entries[name] = node if node.line == key.line else replace(node, line=key.line)


def parse_json(text: str, file: str) -> Node:
    tree, line = _Tree(file), 1
    try:
        json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        raise Node(None, tree.source, error.lineno).error(
            f"not JSON at {text[error.pos : error.pos + 20]!r}: {error.msg}. JSON has no comments, "
            "code fences or comma after the last item."
        ) from None
    except RecursionError:
        pass  # The walk below says where.
    for match in _JSON_TOKEN.finditer(text):
        token = match[0]
        if token == "\n":
            line += 1
        elif token in ("[", "{"):
            tree.begin(Node([] if token == "[" else {}, tree.source, line))
        elif token in ("]", "}"):
            tree.end()
        elif token[0] == '"':
            value = encodable(json.loads(token))
            tree.scalar(Node(tidy(value).strip(), tree.source, line, "quoted"))
        else:
            tree.scalar(Node(None if token == "null" else token, tree.source, line, "typed"))
    return tree.documents[0]


def parse_yaml(text: str, file: str) -> list[Node]:
    """The file's documents, less any that are empty."""
    tree, lines = _Tree(file), re.split("[\n\x85\u2028\u2029]", text)
    try:
        for event in yaml.parse(text, Loader=_LOADER):
            at = Node(None, tree.source, event.start_mark.line + 1 if event.start_mark else 1)
            tag = getattr(event, "tag", None)
            if tag and tag not in _TAGS:
                raise at.error(f"the tag {tag} is not supported. If it is text, put it in quotes.")
            if isinstance(event, yaml.ScalarEvent):
                if not event.style:
                    _check_whole(event, at, lines, tree.open[-1] if tree.open else None)
                tree.scalar(_scalar(event, at), event.anchor)
            elif isinstance(event, yaml.AliasEvent):
                tree.alias(at, str(event.anchor))
            elif isinstance(event, yaml.CollectionStartEvent):
                at.value = [] if isinstance(event, yaml.SequenceStartEvent) else {}
                tree.begin(at, event.anchor, bool(event.flow_style))
            elif isinstance(event, yaml.CollectionEndEvent):
                tree.end()
    except yaml.MarkedYAMLError as error:
        line = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
        raise Node(None, tree.source, line + 1).error(_explained(error, lines[line])) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, text.find(chr(error.character)))
        problem = "YAML does not allow a control character here. Remove it."
        raise Node(None, tree.source, line + 1).error(problem) from None
    return [document for document in tree.documents if not document.blank]


def _check_whole(
    event: yaml.ScalarEvent, at: Node, lines: list[str], parent: _Unfinished | None
) -> None:
    """Refuse unquoted text that YAML ends at a # or a comma which may be part of it."""
    text, end = event.value, event.end_mark
    if not end or end.line >= len(lines):
        return
    line, below = lines[end.line], "".join(lines[end.line + 1 : end.line + 2])
    after = line[end.column : end.column + 80]
    # After a sentence that is still open, even " # five" may be the rest of it.
    unfinished = " " in text and text[-1] not in ".!?"
    lost = re.match(r"\s+(#[^\s#].*)| (# ?\d.*)", after) or (
        unfinished and re.match(" (#.*)", after)
    )
    if " " in text and not after.strip() and _indent(below, " ") > _indent(line, " -"):
        lost = re.match(r" *(#[^\s#].*)", below)
    if lost:
        raise at.error(
            f"YAML takes {lost[0].strip()!r} for a comment. Put the value in quotes, or if it is "
            "a comment, two spaces before the # and one after it."
        )
    if not parent or not parent.flow:
        return
    start, rest = re.search(r"(?<![\w.])[\d.]+$", text[-80:]), re.match(r",[\d.,]*\d", after)
    in_a_run = start and re.fullmatch(
        r"\d,", line[max(0, end.column - 99) : end.column][: -len(start[0])][-2:]
    )  # 1,2,3
    if start and rest and not in_a_run and numbers_in(start[0] + rest[0]):
        raise at.error(
            f"YAML splits {start[0] + rest[0]!r} at the comma. Put the value in quotes, or if "
            "these are two values, a space after the comma."
        )
    if isinstance(parent.node.value, dict) and not parent.key and after.lstrip()[:1] != ":":
        raise at.error(
            f"YAML ends a value at a comma, and takes {text!r} for a key. Put the value in quotes."
        )


def _indent(line: str, padding: str) -> int:
    return len(line) - len(line.lstrip(padding))


def _scalar(event: yaml.ScalarEvent, at: Node) -> Node:
    text = event.value
    if event.style or event.tag:
        return replace(at, value=text, style=_TAGS[event.tag] if event.tag else "quoted")
    if closing := _CURLY.get(text[:1]):
        if not any(mark in text[1:] for mark in closing):
            raise at.error(f"YAML does not take {text[0]} for a quote. Type a straight one.")
        if text[-1] in closing and not any(mark in text[1:-1] for mark in closing):
            return replace(at, value=text[1:-1], style="quoted")
    return replace(at, style="typed") if text in _NULLS else replace(at, value=text)


def _explained(error: yaml.MarkedYAMLError, line: str) -> str:
    if re.match(r" *\t", line):
        return "the line is indented with a tab. YAML needs spaces."
    if "nesting depth" in str(error.problem):  # The scanner looks ahead, and has its own limit.
        return _TOO_DEEP
    if line.startswith("```"):
        return "this is Markdown's code fence, and not YAML. Remove the line."
    began = error.context_mark
    within = f" ({error.context} from line {began.line + 1})" if error.context and began else ""
    return (
        f"not YAML: {error.problem}{within}. Check the indentation, and put straight quotes round "
        "text that has a colon in it."
    )
