"""IDs that are one person's, with a visit added: S01_V1 and S01_V2."""

import re
from collections import defaultdict
from collections.abc import Iterable

_NUMBERED = "v|vis|visit|ses|sess|session|tp|timepoint|time|wave|run|scan|mr|fu|followup|rep"
_WORDS = "baseline|base|bl|follow-?up|fu|pre|post|test|retest|scan|rescan"
#: A part of an ID that names a visit, wherever it stands.
_NAMED_VISIT = re.compile(
    rf"(^|[-_. ]|(?<=\d))(ses-[a-z\d]+|({_NUMBERED})[-_ ]?\d+[a-z]?|{_WORDS})(?![a-z\d])", re.IGNORECASE
)
_SHORT_COUNT = r"[a-z]{0,5}\d{1,2}[a-z]{0,6}|d\d{3,4}"
_DATE = r"(19|20)\d\d-?[01]\d-?[0-3]\d"
#: An ending that may number visits, or the subjects of a site: _2, _T1, _m06, _d0129, b, or a date.
_ENDING = re.compile(rf"([-_. ]({_SHORT_COUNT}|{_DATE}|{_WORDS}|[a-z])|(?<=\d)[a-z]\d?)$", re.IGNORECASE)
_GROUP = re.compile(r"(site|cent(er|re)|scanner|cohort|group|study|batch|class)[-_ ]?\d+$", re.IGNORECASE)


def _sharing_a_stem(ids: list[str], visit: re.Pattern[str]) -> tuple[dict[str, list[str]], bool]:
    """The IDs of each stem that has several, and whether there are more stems than any stem has IDs.

    Persons are many and their visits few. Sites and classes are few, and their subjects many.
    """
    ids_of = defaultdict(list)
    for identifier in ids:
        ids_of[visit.sub("", identifier).strip("-_. ").casefold()].append(identifier)
    shared = {
        stem: group
        for stem, group in ids_of.items()
        if stem and len(group) > 1 and any(map(visit.search, group)) and not _GROUP.search(stem)
    }
    return shared, len(ids_of) > max(map(len, ids_of.values()))


def visit_groups(ids: Iterable[str]) -> list[list[str]]:
    """Groups of IDs that look like the visits of one person.

    >>> visit_groups(["S01_V1", "S01_V2", "AD_1", "CN_1", "AD_2"])
    [['S01_V1', 'S01_V2']]
    """
    distinct = list(dict.fromkeys(ids))
    named, are_many = _sharing_a_stem(distinct, _NAMED_VISIT)
    groups = [group for stem, group in named.items() if are_many or re.search(r"\d", stem)]
    if groups:
        return groups
    ended, are_many = _sharing_a_stem(distinct, _ENDING)
    return [group for stem, group in ended.items() if are_many and re.search(r"\d", stem)]
