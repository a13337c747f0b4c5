"""The text that AFNI's 3dROIstats, 3dNetCorr and 3dTrackID write. C-PAC's series are 3dROIstats'."""

import re
from itertools import dropwhile

from eigenbrain.errors import InputError, listing
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.tables.cells import Grid, extent, is_comment
from eigenbrain.formats.tables.table import tidy
from eigenbrain.formats.text_arrays.blocks import Rows, is_summary, parse_block

#: Of ``-nzmean`` and the like beside the mean, only the mean is the series.
_MEANS = ("Mean_", "NZMean_")
_MARGIN_HEADINGS = ("", "file", "sub-brick", "name")
_LINES_ABOVE_DATA = 6
_COUNT_LINE = re.compile(r"#\s*(\d+)\s+#\s*\S.*")
_MATRIX_KINDS = {"CC": "correlation", "FZ": "fisher-z", "PC": "correlation"}


def _filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell.strip()]


def _statistics(row: list[str]) -> list[str]:
    """The headings of a 3dROIstats header, without those of the file and sub-brick; else none."""
    if "Mean_" not in "".join(row[:4]):
        return []
    headings = [tidy(cell.strip().lstrip("#")) for cell in row[: extent(row)]]
    headings = list(dropwhile(lambda heading: heading.casefold() in _MARGIN_HEADINGS, headings))
    is_header = all(re.match(r"[A-Z][A-Za-z]+_\S", heading) for heading in headings)
    if is_header and headings and headings[0].startswith(_MEANS):
        return headings
    return []


def read_roi_stats(grid: Grid) -> Stored | None:
    """Frames x regions from 3dROIstats; None if the rows are not its."""
    place = next((index for index, row in enumerate(grid.rows[:_LINES_ABOVE_DATA]) if _statistics(row)), None)
    if place is None:
        return None
    header = grid.rows[place]
    headings = _statistics(header)
    below = zip(grid.lines[place + 1 :], grid.rows[place + 1 :])
    body = [(line, row) for line, row in below if not is_comment(row) and not is_summary(row)]
    if not body:
        return None
    n_margin = max(extent(header), *(extent(row) for _, row in body[:50])) - len(headings)
    rows = [row[n_margin:] for _, row in body]
    values = parse_block(rows, [line for line, _ in body], headings, grid.delimiter)
    prefix = next(prefix for prefix in _MEANS if headings[0].startswith(prefix))
    means = [column for column, heading in enumerate(headings) if heading.startswith(prefix)]
    return Stored(
        values[:, means],
        columns=tuple(headings[column] for column in means),
        titles_are_names=True,
        layout="AFNI's 3dROIstats",
        time_axis=0,
    )


def _stated_size(grid: Grid) -> int | None:
    """The number of regions, which the first of two lines of counts gives."""
    counts = [_COUNT_LINE.fullmatch(" ".join(row).strip()) for row in grid.rows[:2]]
    if len(counts) == 2 and counts[0] and counts[1]:
        return int(counts[0][1])
    return None


def _sections(grid: Grid) -> tuple[Rows, dict[str, list[int]]]:
    """The rows of labels, and for each named matrix the places of its rows."""
    labels = []
    matrices: dict[str, list[int]] = {}
    name = None
    for place, row in enumerate(grid.rows[2:], 2):
        if is_comment(row):
            title = " ".join(row).strip("# \t")
            name = None if title == "WITH_ROI_LABELS" else title
        elif name is None:
            labels.append([tidy(cell) for cell in _filled(row)])
        else:
            matrices.setdefault(name, []).append(place)
    return labels, matrices


def read_network_matrix(grid: Grid, variable: str | None) -> Stored | None:
    """One matrix of a ``.netcc`` or ``.grid`` file: the named one, else CC. None for any other file."""
    size = _stated_size(grid)
    if size is None:
        return None
    labels, matrices = _sections(grid)
    name = variable or "CC"
    if not variable and len(matrices) == 1:
        name = next(iter(matrices))
    if name not in matrices:
        cause = f"There is no matrix {name!r}; the file holds {listing(matrices, 20) or 'none'}"
        raise InputError(cause, "Name one with --variable.")
    if not labels or len(labels[0]) != size or len(matrices[name]) != size:
        cause = f"The file announces {size} regions, but has not that many labels and rows of {name}"
        raise InputError(cause, "It may be truncated: export it again.")
    regions = labels[0]
    if all(region.isdecimal() for region in regions):  # Without a label table, the names are 001, 002, ...
        regions = labels[-1]
    rows = [_filled(grid.rows[place]) for place in matrices[name]]
    values = parse_block(rows, [grid.lines[place] for place in matrices[name]], regions, grid.delimiter)
    return Stored(
        values,
        columns=tuple(regions),
        layout=f"AFNI's network matrices ({name})",
        matrix_kind=_MATRIX_KINDS.get(name),
    )
