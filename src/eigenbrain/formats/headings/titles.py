"""What the headings of a file, and the keys of its variables, mean."""

import re
from collections.abc import Sequence
from functools import lru_cache

from eigenbrain.arrays import Array
from eigenbrain.formats.headings.confound_names import nuisance_columns
from eigenbrain.formats.tables.table import name_key

#: What frames are counted or timed under.
TIME_WORDS = frozenset(
    {"t", "tr", "tp", "time", "times", "time_s", "seconds", "timepoint", "timestamp"}
    | {"frame", "vol", "volume", "sub_brick"}
)
#: What programs head their row numbers with.
INDEX_WORDS = frozenset({"", "index", "unnamed:_0"})
#: What programs put before the numbers of columns that have no names.
_DEFAULT_PREFIXES = frozenset({"", "v", "var", "x", "col", "column"})
#: These are also the names of regions, such as the temporal pole, so they need the values' support.
_DOUBTFUL_TIME_WORDS = frozenset({"t", "tr", "tp"})
_OTHER_COLUMN = re.compile(
    r"(frame|vol|volume|scan|time|acquisition|acq)_?(start|end|mid|middle|onset|duration|times?|index|idx|id|"
    r"no|nr|num|number|points?|stamp)(_?(s|sec|ms|min))?|time_?(s|sec|secs|seconds|ms|min)|frames|volumes"
    r"|onset|duration|row|idx|unnamed:_\d+|label|labels|class|group|dx|diagnosis|age|sex|site"
    r"|condition|cond|task|trial|trial_type|event|block|stimulus|run|session|ses"
    r"|notes?|remarks?|comments?|qc|flag|n_?vox(els)?"
)
_ID_KEY = re.compile(
    r"((sub|subj|sbj|subject|participant|patient|pat|person|case|scan|file|pt|eid|rid)s?"
    r"(ids?|list|names?|codes?|labels?|numbers?|nums?)?)|[sp]?ids?(list)?"
)
_REGION_KEY = re.compile(
    r"(roi|region|parcel|node|channel|chan|ch|atlas)s?(names?|labels?|list)?|names?|labels?"
)


def counts_up(cells: Sequence[str] | Array, fewest: int = 3) -> bool:
    """Whether cells count from 0 or from 1, and there are at least the ``fewest``."""
    if len(cells) < fewest or cells[0].strip() not in ("0", "1"):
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


@lru_cache(maxsize=64)
def named_like_no_region(titles: tuple[str, ...]) -> frozenset[int]:
    """The places of titles that stand for time, motion, a label or a remark."""
    places = nuisance_columns(titles)
    for place, title in enumerate(titles):
        key = name_key(re.sub(r"[(\[].*?[)\]]", "", title))
        is_time = key in TIME_WORDS - _DOUBTFUL_TIME_WORDS
        is_id = len(key) > 3 and is_id_key(key)
        if is_time or is_id or not title or key == "index" or _OTHER_COLUMN.fullmatch(key):
            places.add(place)
    return frozenset(places)
