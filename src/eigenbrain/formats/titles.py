"""What the headings of a file, and the keys of its variables, mean."""

import re
from collections.abc import Sequence
from functools import lru_cache

from eigenbrain.formats.tables import name_key

#: What frames are counted or timed under.
TIME_WORDS = frozenset(
    {
        "t",
        "tr",
        "tp",
        "time",
        "times",
        "time_s",
        "seconds",
        "timepoint",
        "timestamp",
        "frame",
        "vol",
        "volume",
    }
)
#: What programs head their row numbers with.
INDEX_WORDS = frozenset({"", "index", "unnamed:_0"})
#: What programs put before the numbers of columns that have no names.
_DEFAULT_PREFIXES = frozenset({"", "v", "var", "x", "col", "column"})
_ID_KEY = re.compile(
    r"((sub|subj|sbj|subject|participant|patient|pat|person|case|scan|file|pt|eid|rid)s?"
    r"(ids?|list|names?|codes?|labels?|numbers?|nums?)?)|[sp]?ids?(list)?"
)
_REGION_KEY = re.compile(
    r"(roi|region|parcel|node|channel|chan|ch|atlas)s?(names?|labels?|list)?|names?|labels?"
)


def counts_up(cells: Sequence[str]) -> bool:
    """Whether three cells or more count from 0 or from 1."""
    if len(cells) < 3 or cells[0].strip() not in ("0", "1"):
        return False
    return all(cell.strip() == str(number) for number, cell in enumerate(cells, int(cells[0])))


@lru_cache(maxsize=64)
def counting_prefix(titles: tuple[str, ...]) -> str | None:
    """The shared prefix of titles that merely count; None for any others.

    >>> counting_prefix(("V1", "V2", "V3")), counting_prefix(("V1", "V2", "MT"))
    ('v', None)
    """
    if not titles:
        return None
    prefix = titles[0].rstrip("0123456789")
    numbers = [title.removeprefix(prefix).lstrip("0") or "0" for title in titles]
    if not counts_up(numbers):
        return None
    return name_key(prefix).strip("_")


def are_default_titles(titles: tuple[str, ...]) -> bool:
    """Whether titles are those that a program gives to columns without names."""
    return counting_prefix(titles) in _DEFAULT_PREFIXES


def _bare_key(key: str) -> str:
    """The last part of a key such as ``study.Subject_ID``, as letters alone."""
    return re.sub(r"[\W_]", "", key.rpartition(".")[2].casefold())


def is_id_key(key: str) -> bool:
    """Whether subjects' IDs are usually kept under this key or heading."""
    return bool(_ID_KEY.fullmatch(_bare_key(key)))


def is_region_key(key: str) -> bool:
    """Whether region names are usually kept under this key."""
    return bool(_REGION_KEY.fullmatch(_bare_key(key)))
