"""The names of tables and columns, and the little that they say about their values."""

import keyword
import re
import unicodedata

from duetbench._core.world.state import Row

_ID = "id ids no nr num number code ref reference key serial sku uuid guid"
_LABEL = """zip zipcode postcode postal phone telephone tel mobile fax iban bic ssn pin isbn ean
upc imei last4 name email address street country language lang locale region status version room
seat note notes comment comments reason description summary title"""
_COUNTRY = "country nationality citizenship region language lang locale"
_DATE = "at on since until dob birthday born joined expires expiry created updated timestamp"
_BIRTH = r"(^|_)(dob|born|birth(day|date)?)(_|$)"
_IRREGULAR = {"people": "person", "children": "child", "movies": "movie", "warehouses": "warehouse"}


def identifier(heading: str) -> str:
    """`Member ID`, `memberId` and `Member-Id ` are all `member_id`."""
    text = unicodedata.normalize("NFKC", heading).replace("#", " no ")
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
    name = "_".join(re.findall(r"[^\W_]+", re.sub(r"\be-mail", "email", text)))
    if name[:1].isdigit():
        return f"n_{name}"
    taken = keyword.iskeyword(name) or name in dir(Row)
    return f"{name}_" if taken else name


def squashed(name: str) -> str:
    """A name without case, spaces, underscores or hyphens, for comparing spellings of it."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def singular(table: str) -> str:
    start, joint, last = table.rpartition("_")
    if last not in _IRREGULAR:
        last = re.sub(r"ies$", "y", last)
        last = re.sub(r"(?:(?<=ss)|(?<=sh)|(?<=ch)|(?<=x)|(?<=tus))es$|(?<![su])s$", "", last)
    return start + joint + _IRREGULAR.get(last, last)


def qualified(table: str, key: str) -> str:
    """What other tables, tools and customers call a table's key: `id` becomes `member_id`."""
    return key if "_" in key else f"{singular(table)}_{key}"


def class_name(table: str) -> str:
    return "".join(word.capitalize() for word in singular(table).split("_"))


def is_id(column: str) -> bool:
    return _last_word(column) in _ID.split()


def is_label(column: str) -> bool:
    """Whether digits in it are kept as written, since nobody adds them up."""
    return is_id(column) or _last_word(column) in _LABEL.split()


def is_country(column: str) -> bool:
    return any(word in _COUNTRY.split() for word in column.split("_"))


def is_birth(column: str) -> bool:
    return bool(re.search(_BIRTH, column))


def is_date(column: str) -> bool:
    return column == "day" or "date" in column.split("_") or _last_word(column) in _DATE.split()


def _last_word(column: str) -> str:
    return column.rstrip("_").rpartition("_")[2]
