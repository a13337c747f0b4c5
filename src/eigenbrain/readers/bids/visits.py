"""The files of each row of the sheet: a scan for each session, made of its runs."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from eigenbrain.errors import InputError, Problem, listing
from eigenbrain.readers.bids.files import RUN_ENTITIES, BidsFile
from eigenbrain.readers.finding import note_strays, scans_of_items
from eigenbrain.readers.matching import Item, column_holding, loose, tag_name
from eigenbrain.readers.reading import Reading, Scan


def _identifier(reading: Reading, file: BidsFile) -> str:
    """The file's ID; with its session, if the sheet's IDs have theirs."""
    identifier = f"sub-{file.get('sub')}"
    if "_ses-" in reading.sheet.ids[0]:
        identifier += f"_ses-{file.get('ses')}"
    return identifier


def of_the_sheet(reading: Reading, files: Sequence[BidsFile]) -> list[BidsFile]:
    """The files of the sheet's subjects. The others have no say in what is chosen."""
    known = set(map(loose, reading.sheet.ids))
    ids = {_identifier(reading, file) for file in files}
    strays = {identifier for identifier in ids if loose(identifier) not in known}
    if strays == ids:
        cause = (
            f"No ID of the sheet ({listing(reading.sheet.ids, 3)}) is a subject of this folder "
            f"({listing(sorted(ids), 3)})"
        )
        column = column_holding(reading.sheet, ids)
        if column:
            raise InputError(cause, f"The files go by another column: give `--id {column}`.")
        raise InputError(cause, "Check the folder, and the ID column (--id).")
    note_strays(reading, strays)
    return [file for file in files if _identifier(reading, file) not in strays]


def _require_one_row_each(reading: Reading, scans: Sequence[Scan]) -> None:
    n_rows = Counter(scan.index for scan in scans)
    for identifier in dict.fromkeys(scan.id for scan in scans if n_rows[scan.index] > 1):
        remedy = "Keep one row, or tell the rows apart in a column called session."
        problem = Problem("Several rows fit one scan", remedy, reading.sheet.table.path, identifier)
        reading.findings.problems.append(problem)


def _record(reading: Reading, visits: Sequence[Scan], n_runs: Sequence[int]) -> None:
    n_repeated = sum(count > 1 for count in Counter(scan.id for scan in visits).values())
    if n_repeated:
        value = f"{n_repeated} subjects have several, which stay rows of one person"
        reading.record("Sessions", value, "recognised")
    n_joined = sum(count > 1 for count in n_runs)
    if n_joined:
        reading.record("Runs", f"{sum(n_runs)}, joined within {n_joined} sessions", "recognised")


def scans_of(reading: Reading, files: Sequence[BidsFile], joins_runs: bool) -> dict[Scan, BidsFile]:
    """Each row's files. The runs that are to be joined share their row and their index."""
    in_sheet = set(map(tag_name, reading.sheet.table.header))
    apart = ["ses", *(entity for entity in RUN_ENTITIES if entity in in_sheet or not joins_runs)]
    visits = defaultdict(list)
    for file in files:
        tags = tuple((entity, file.get(entity)) for entity in apart if file.get(entity))
        visits[_identifier(reading, file), tags].append(file)
    runs = list(visits.values())
    items = [Item(name, each[0].path, dict(tags)) for (name, tags), each in visits.items()]
    matched = scans_of_items(reading, items, reading.options.bids, "scan")
    _require_one_row_each(reading, matched)
    _record(reading, matched, [len(runs[scan.index]) for scan in matched])

    scans = {}
    for visit in matched:
        for file in runs[visit.index]:
            tags_of_run = {entity: file.get(entity) for entity in ("ses", *RUN_ENTITIES) if file.get(entity)}
            scans[Scan(visit.row, visit.id, file.path, visit.index, tags_of_run)] = file
    return scans
