"""From words as they were typed to a command's arguments: braces, substitutions and globs."""

import re
from collections.abc import Callable, Iterable, Iterator
from fnmatch import translate
from glob import escape

from duetbench._retrieval.patterns import Budget
from duetbench._retrieval.shell.folder import split_path
from duetbench._retrieval.shell.process import Unsupported
from duetbench._retrieval.shell.syntax import Quoted, Substitution, Word

_RANGE = re.compile(r"([0-9]{1,9})\.\.([0-9]{1,9})")
_GLOB_CHARACTERS = 300
_WORD_COST = 50
"""What each word costs of the budget besides its characters: an empty one takes memory too."""

Field = list[tuple[str, bool]]
"""The pieces of one argument, each with whether it was quoted."""


def arguments(
    words: Iterable[Word],
    value_of: Callable[[Substitution], str],
    names: Iterable[str],
    budget: Budget,
) -> list[str]:
    expanded = []
    for word in words:
        for variant in _without_braces(word, budget):
            for field in _fields(variant, value_of):
                budget.seconds_left()
                found = _globbed(field, names)
                budget.spend(sum(len(one) + _WORD_COST for one in found))
                expanded += found
    return expanded


def joined(word: Word, value_of: Callable[[Substitution], str]) -> str:
    """As the value of an assignment, which is neither split nor globbed."""
    return "".join(
        value_of(part) if isinstance(part, Substitution) else getattr(part, "text", part)
        for part in word
    )


def glob_test(pattern: str, *, any_case: bool = False) -> Callable[[str], object]:
    if len(pattern) > _GLOB_CHARACTERS:
        raise Unsupported(f"a pattern for names has at most {_GLOB_CHARACTERS} characters")
    flags = re.IGNORECASE if any_case else re.NOFLAG
    return re.compile(translate(pattern.replace("[^", "[!")), flags).match


def _without_braces(word: Word, budget: Budget) -> Iterator[Word]:
    waiting = [word]
    while waiting:
        word = waiting.pop()
        if not (found := _first_braces(word, budget)):
            yield word
            continue
        start, end, choices = found
        variants = []
        for choice in choices:
            budget.spend(len(word) + _WORD_COST)
            variants.append([*word[:start], *choice, *word[end + 1 :]])
        waiting += reversed(variants)


def _first_braces(word: Word, budget: Budget) -> tuple[int, int, Iterable[Word]] | None:
    for start in (place for place, part in enumerate(word) if part == "{"):
        budget.seconds_left()
        depth, cuts = 0, [start]
        for place in range(start, len(word)):
            depth += (word[place] == "{") - (word[place] == "}")
            if depth == 1 and word[place] == ",":
                cuts.append(place)
            if depth == 0:
                pieces = [word[a + 1 : b] for a, b in zip(cuts, [*cuts[1:], place], strict=True)]
                if choices := pieces if len(pieces) > 1 else _counted(pieces[0]):
                    return start, place, choices
                break
    return None


def _counted(inside: Word) -> Iterable[Word] | None:
    """The numbers of a range such as `001..003`, with its leading zeros. None for other text."""
    if not (ends := _RANGE.fullmatch("".join(p if isinstance(p, str) else "?" for p in inside))):
        return None
    padded = any(len(end) > 1 and end.startswith("0") for end in ends.groups())
    width = max(map(len, ends.groups())) if padded else 0
    first, last = map(int, ends.groups())
    step = 1 if first <= last else -1
    return ([*str(n).zfill(width)] for n in range(first, last + step, step))


def _fields(word: Word, value_of: Callable[[Substitution], str]) -> Iterator[Field]:
    field: Field = []
    for part in word:
        if isinstance(part, str):
            field.append((part, False))
        elif isinstance(part, Quoted):
            field.append((part.text, True))
        elif part.quoted:
            field.append((value_of(part), True))
        else:
            for piece in re.finditer(r"([ \t\n]+)|[^ \t\n]+", value_of(part)):
                if not piece[1]:
                    field.append((piece[0], False))
                elif field:
                    yield field
                    field = []
    if field:
        yield field


def _globbed(field: Field, names: Iterable[str]) -> list[str]:
    """The files that it matches, or else its own text."""
    text = "".join(piece for piece, _ in field)
    if not any(not quoted and re.search(r"[*?[]", piece) for piece, quoted in field):
        return [text]
    folder, pattern = split_path("".join(escape(p) if quoted else p for p, quoted in field))
    matches = glob_test(pattern)
    return [folder + name for name in names if matches(name)] or [text]
