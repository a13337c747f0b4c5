"""Matrices in text, whole or as one triangle, with or without region names on either side."""

from dataclasses import replace

from eigenbrain.formats.headings.titles import are_default_titles, counts_up, is_id_key, named_like_no_region
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.tables.cells import Grid, commonest, extent
from eigenbrain.formats.tables.table import tidy
from eigenbrain.formats.text_arrays.blocks import (
    Block,
    Rows,
    block_width,
    find_block,
    is_text,
    is_text_column,
    parse_block,
)


def _without_descriptions(block: Block) -> Block:
    """A matrix under a header, less the columns that describe its regions. Their names come first."""
    header = block.header
    if len(header) <= len(block.rows) or any(len(row) < len(header) for row in block.rows):
        return block
    columns = range(len(header))
    texts = [column for column in columns if is_text_column(block.rows, column)]
    naming = [column for column in texts if {tidy(row[column]) for row in block.rows} <= set(header)]
    if not naming:
        return block
    names = {tidy(row[naming[0]]) for row in block.rows}
    descriptions = {*texts, *named_like_no_region(tuple(header))}
    kept = [naming[0]]
    kept += [column for column in columns if header[column] in names or column not in descriptions]
    rows = [[row[column] for column in kept] for row in block.rows]
    return replace(block, header=[header[column] for column in kept], rows=rows)


def _has_row_titles(block: Block) -> bool:
    first_cells = [row[0] for row in block.rows]
    sample = first_cells[:50]
    if 2 * sum(map(is_text, sample)) > len(sample):
        return True
    if not block.header:
        return False
    if is_id_key(block.header[0]):
        return True
    is_wide = commonest(map(len, block.rows))[0] > len(block.rows)
    return is_wide and (set(map(tidy, first_cells)) <= set(block.header) or counts_up(first_cells))


def _fill_triangle(rows: Rows) -> Rows:
    """Rows of falling or rising length as a square, whose other half is empty. Other rows stay."""
    lengths = [len(row) for row in rows]
    rising = list(range(1, len(rows) + 1))
    if len(rows) < 3 or lengths not in (rising, rising[::-1]):
        return rows
    # Where the longest diagonal varies, it is not the main one.
    if lengths == rising:
        if len({row[-1] for row in rows}) > 1:
            rows = [[], *rows]
        return [row + [""] * (len(rows) - len(row)) for row in rows]
    if len({row[0] for row in rows}) > 1:
        rows = [*rows, []]
    return [[""] * (len(rows) - len(row)) + row for row in rows]


def _width(rows: Rows, n_headings: int) -> int:
    could_be_square = max(map(extent, rows)) <= len(rows) <= commonest(map(len, rows))[0]
    if could_be_square:
        return len(rows)
    return block_width(rows, n_headings)


def _names(titles: list[str], are_names: bool) -> tuple[str, ...] | None:
    if not titles or (are_default_titles(tuple(titles)) and not are_names):
        return None
    return tuple(titles)


def read_text_matrix(grid: Grid) -> Stored:
    """The numbers, and the titles of rows and columns unless they only count."""
    block = _without_descriptions(find_block(grid, square=True))
    n_margin = 0
    row_titles = []
    if _has_row_titles(block):
        n_margin = 1
        row_titles = [tidy(row[0]) for row in block.rows]
    rows = _fill_triangle([row[n_margin:] for row in block.rows])
    n_added_rows = len(rows) - len(block.lines)
    lines = block.lines + [block.lines[-1]] * n_added_rows
    width = _width(rows, len(block.header) - n_margin)

    headings = []
    if len(block.header) in (width, width + n_margin):
        headings = block.header[-width:]
    if block.is_commented and "" in headings:
        headings = []
    titles = headings or [str(n_margin + column + 1) for column in range(width)]
    values = parse_block(rows, lines, titles, grid.delimiter)

    lists = {}
    if row_titles and len(rows) != width:  # Each row may be a subject's.
        key = block.header[0] if len(block.header) > width else ""
        lists[key or "the first column"] = tuple(row_titles)
    return Stored(
        values,
        rows=_names(row_titles, are_names=False),
        columns=_names(headings, are_names=block.is_commented),
        lists=lists,
    )
