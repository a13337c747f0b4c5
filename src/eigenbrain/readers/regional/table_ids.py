"""Which column of a regional table holds the sheet's IDs. Row numbers and measurements never do."""

from eigenbrain.data.id_column import ID, first_real_column, is_row_number
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.headings.layouts import IDS, freesurfer_measure
from eigenbrain.formats.tables.numbers import is_missing, is_number
from eigenbrain.formats.tables.table import Table
from eigenbrain.readers.matching import column_holding, loose

#: Numbers under an unknown heading match some IDs by chance, so nearly all of them must.
_NEARLY_ALL = 0.9


def _keys(table: Table, column: int) -> set[str]:
    return set(map(loose, set(table.text(column))))


def _word_columns(table: Table) -> list[int]:
    return [
        column for column, cell in enumerate(table.cells[0]) if not is_missing(cell) and not is_number(cell)
    ]


def _require_same_subjects(table: Table, id_column: int, sheet: Sheet) -> None:
    """Numbers may be each file's own count, if other IDs that both files hold then disagree."""
    if not all(identifier.isdecimal() for identifier in sheet.ids):
        return
    for column in _word_columns(table):
        names = table.text(column)
        if len(set(names)) < len(names):
            continue
        heading = column_holding(sheet, names)
        if heading is None:
            continue
        in_sheet = dict(zip(map(loose, sheet.ids), map(loose, sheet.text(heading))))
        pairs = zip(map(loose, table.text(id_column)), map(loose, names))
        n_differing = sum(in_sheet.get(number, name) != name for number, name in pairs)
        if 2 * n_differing > min(len(names), len(in_sheet)):
            cause = f"Rows with the same {sheet.id_name} have another {heading} here than in the sheet"
            raise InputError(cause, f"Give `--id {heading}`.")


def _no_ids(table: Table, sheet: Sheet, candidates: list[int]) -> InputError:
    cause = f"No column of IDs in this table holds those of the sheet, such as {listing(sheet.ids[:3])}"
    for column in candidates:
        heading = column_holding(sheet, table.text(column))
        if heading:
            return InputError(cause, f"Its IDs are in the sheet's column {heading}: give `--id {heading}`.")
    if not set(map(loose, sheet.ids)).isdisjoint(map(loose, table.header)):
        return InputError("The subjects run across the columns", "Transpose it, to a row for each subject.")
    return InputError(cause, f"Head the table's column of IDs {ID}, or name the sheet's with --id.")


def find_table_ids(table: Table, sheet: Sheet) -> int:
    """The column named as the sheet's IDs are; else, of those that could hold IDs, the best match."""
    wanted = set(map(loose, sheet.ids))
    named = [column for column in map(table.find, (sheet.id_name, ID)) if column is not None]
    for column in named:
        if wanted & _keys(table, column):
            _require_same_subjects(table, column, sheet)
            return column
    corners = [column for column, heading in enumerate(table.header) if freesurfer_measure(heading)]
    candidates = list(dict.fromkeys([*corners, *IDS.among(table.header), *_word_columns(table)]))
    hits = {column: len(wanted & _keys(table, column)) for column in candidates}
    first = first_real_column(table)
    if not any(hits.values()) and not corners and not is_row_number(table, first):
        keys = _keys(table, first)
        if len(wanted & keys) >= _NEARLY_ALL * min(len(wanted), len(keys)):
            hits[first] = 1
    if not any(hits.values()):
        raise _no_ids(table, sheet, candidates)
    best = max(hits, key=hits.__getitem__)
    _require_same_subjects(table, best, sheet)
    return best
