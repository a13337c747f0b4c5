"""Time series in text: frames x regions or its transpose, perhaps beside columns of text."""

import numpy as np

from eigenbrain.formats.headings.titles import TIME_WORDS, counts_up
from eigenbrain.formats.stored import Stored
from eigenbrain.formats.tables.cells import Grid
from eigenbrain.formats.tables.numbers import parse_numbers
from eigenbrain.formats.tables.table import name_key, tidy
from eigenbrain.formats.text_arrays.blocks import (
    Block,
    block_width,
    find_block,
    is_text_column,
    require_width,
)


def _headings(block: Block, width: int, text_columns: list[int]) -> tuple[str, ...] | None:
    """A heading for each column; None if the line above the numbers is no header."""
    header = block.header
    if not header or (block.is_commented and "" in header[1:]):
        return None
    if len(header) == width:
        return tuple(header)
    has_row_names = 0 in text_columns or counts_up([row[0] for row in block.rows])
    if len(header) == width - 1 and has_row_names and width - 1 not in text_columns:
        return ("", *header)  # R leaves out the heading of its row names.
    unheaded = range(len(header), width)
    if unheaded and all(column in text_columns for column in unheaded):
        return (*header, *[""] * len(unheaded))
    return None


def read_text_series(grid: Grid) -> Stored:
    """Every column, with its heading as written. A first column of distinct text gives the rows' titles."""
    block = find_block(grid, square=False)
    width = block_width(block.rows, len(block.header))
    text_columns = [column for column in range(width) if is_text_column(block.rows, column)]
    headings = _headings(block, width, text_columns)
    titles = headings or [str(column + 1) for column in range(width)]
    require_width(block.rows, block.lines, titles)

    numeric = [column for column in range(width) if column not in text_columns]
    if text_columns:
        cells = [[row[column] for column in numeric] for row in block.rows]
    else:
        cells = [row[:width] for row in block.rows]
    values = np.full((len(cells), width), np.nan)
    values[:, numeric] = parse_numbers(cells, block.lines, [titles[each] for each in numeric], grid.delimiter)

    row_titles = None
    time_axis = None
    for column in text_columns:
        texts = tuple(tidy(row[column]) for row in block.rows)
        if name_key(titles[column]) in TIME_WORDS:
            time_axis = 0
        elif row_titles is None and 2 * len(set(texts)) > len(texts):
            row_titles = texts
    return Stored(
        values,
        rows=row_titles,
        columns=headings,
        titles_are_names=block.is_commented,
        text_columns=tuple(text_columns),
        time_axis=time_axis,
    )
