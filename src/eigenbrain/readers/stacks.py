"""One file for a whole cohort: whose each entry is, and what the lists beside an array name."""

from collections.abc import Callable, Collection, Mapping

from eigenbrain.errors import InputError, listing
from eigenbrain.formats.files import opening
from eigenbrain.formats.headings.titles import counts_up, is_id_key, is_region_key
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.tables.numbers import is_number
from eigenbrain.formats.tables.table import name_key
from eigenbrain.limits import require_within
from eigenbrain.readers.extracted import SCAN
from eigenbrain.readers.finding import scans_of_items
from eigenbrain.readers.matching import Item, loose, tag_name
from eigenbrain.readers.reading import Reading, Scan

Lists = Mapping[str, tuple[str, ...]]
#: The keys under which ``extract`` writes region names and scan numbers.
_REGIONS = "regions"
_SCANS = "scans"
_FLAGS = {"0", "1", "True", "False"}
#: Fewer distinct words than this may well be classes.
_LEAST_NAMES = 5


def _lists_of_length(stored: Stored, length: int) -> Lists:
    return {key: entries for key, entries in stored.lists.items() if entries and len(entries) == length}


def _are_distinct(entries: Collection[str]) -> bool:
    return len(set(entries)) == len(entries)


def _are_words(entries: Collection[str]) -> bool:
    return not all(map(is_number, entries))


def region_names(stored: Stored, count: int, id_key: str | None = None) -> tuple[str, ...] | None:
    """The list that names so many regions, if there is one."""
    for key, entries in _lists_of_length(stored, count).items():
        if key == _REGIONS:
            return entries
        if key != id_key and is_region_key(key) and _are_distinct(entries) and _are_words(entries):
            return entries
    return None


def require_fitting_names(stored: Stored, sizes: Collection[int]) -> None:
    """Refuse a list of regions that is as long as no axis."""
    names = stored.lists.get(_REGIONS)
    if names and len(names) > 1 and len(names) not in sizes:
        cause = f"There are {len(names)} names for {' or '.join(map(str, sorted(set(sizes))))} regions"
        raise InputError(cause, "Give one name a region.")


def _is_usual_key(reading: Reading, key: str) -> bool:
    return key != _SCANS and (is_id_key(key) or name_key(key) == name_key(reading.sheet.id_name))


def _require_readable_ids(reading: Reading, stored: Stored, count: int) -> None:
    """IDs that cannot be used must not leave the order to decide."""
    for key, entries in stored.lists.items():
        if not _is_usual_key(reading, key):
            continue
        if entries is None:
            cause = f"The IDs in {key!r} are pickled or MATLAB objects, which are never loaded"
            raise InputError(cause, "Save them as plain text: numpy.array(ids, dtype=str), or cellstr(ids).")
        if len(entries) not in (0, 1, count):
            cause = f"There are {len(entries)} IDs in {key!r}, and {count} scans"
            raise InputError(cause, "Give one for each.")


def _id_key(reading: Reading, stored: Stored, count: int) -> str | None:
    """The key of the list of IDs: known by its name, or by its entries being the sheet's."""
    in_sheet = set(map(loose, reading.sheet.ids))
    lists = _lists_of_length(stored, count)
    ranks = {}
    for key, entries in lists.items():
        distinct = set(map(loose, entries))
        n_shared = len(distinct & in_sheet)
        is_usual = _is_usual_key(reading, key)
        if is_usual:
            could_be_ids = count < 3 or not set(entries) <= _FLAGS
        elif _are_words(entries):
            could_be_ids = 2 * n_shared >= min(len(distinct), len(in_sheet))
        else:  # Ages and scores can equal IDs by chance.
            could_be_ids = count > 2 and n_shared == min(count, len(in_sheet)) and not counts_up(entries)
        if could_be_ids and n_shared:
            ranks[key] = (n_shared, is_usual)
    if ranks:
        return max(ranks, key=ranks.__getitem__)

    _require_readable_ids(reading, stored, count)
    for key, entries in lists.items():
        is_usual = _is_usual_key(reading, key) and not set(entries) <= _FLAGS
        are_names = count >= _LEAST_NAMES and _are_distinct(entries) and _are_words(entries)
        if is_usual or (are_names and not is_region_key(key)):
            cause = (
                f"The scans are named in {key!r} ({listing(entries, 3)}), "
                f"and none of those is an ID of the sheet ({listing(reading.sheet.ids, 3)})"
            )
            raise InputError(
                cause, "Spell the IDs alike, or name the sheet's column that holds them with --id."
            )
    return None


def _tag_lists(stored: Stored, count: int, id_key: str) -> Lists:
    """The lists that tell the scans of one ID apart, by the name of their tag."""
    tags = {}
    for key, entries in _lists_of_length(stored, count).items():
        field_name = key.rpartition(".")[2]
        name = tag_name(field_name.replace("sessions", "session"))
        if key == _SCANS:
            name = SCAN
        if key != id_key and name in (SCAN, "ses", "run"):
            tags[name] = entries
    return tags


def stack_scans(reading: Reading, path: str, stored: Stored, count: int) -> tuple[list[Scan], str | None]:
    """The scan of each wanted row among a file's ``count`` entries, and the key of the IDs if it has any."""
    ids = reading.sheet.ids
    with opening(path, "a stack"):
        require_within("subjects", count)
        id_key = _id_key(reading, stored, count)
        if id_key is None and count != len(ids):
            raise InputError(
                f"The stack holds {count} matrices, and the sheet {len(ids)} rows",
                "Order is the only link between them, so they must match. For separate files, use {id}.",
            )
    if id_key is None:
        reading.findings.notes.append(
            f"The matrices of {path} were matched to the sheet by order, not by ID."
        )
        reading.record("Subjects of the stack", "in the order of the sheet", "only reading")
        return [Scan(row, ids[row], path, row) for row in range(count) if row not in reading.unwanted], None

    reading.record("Subjects of the stack", f"by the IDs in {id_key}", "recognised")
    tags = _tag_lists(stored, count, id_key)
    items = [
        Item(identifier, path, {name: entries[place] for name, entries in tags.items()})
        for place, identifier in enumerate(_lists_of_length(stored, count)[id_key])
    ]
    return scans_of_items(reading, items, path, "entry"), id_key


def id_test(reading: Reading) -> Callable[[str], bool]:
    """A test of whether a name is one of the sheet's IDs."""
    in_sheet = set(map(loose, reading.sheet.ids))
    return lambda name: loose(name) in in_sheet


def stack_sizes(reading: Reading, stored: Stored) -> set[int]:
    """How many scans a file may hold: as many as it has IDs, else as the sheet has rows."""
    id_lists = [entries for key, entries in stored.lists.items() if entries and _is_usual_key(reading, key)]
    sizes = {len(entries) for entries in id_lists if len(entries) > 1}
    return sizes or {len(reading.sheet.ids)}
