"""Numbers that stand for no value: codes such as -9999, and the zeros of failed measurements."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.description import Description
from eigenbrain.data.inputs import Input
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import Findings, InputError, Problem, listing
from eigenbrain.formats.headings.layouts import is_thickness
from eigenbrain.formats.tables.missing_codes import USUAL_CODES, find_codes

_LOOKS_LIKE_A_CODE = re.compile(r"^\s*(-99|999)9*([.,][09]+)?\s*$", re.MULTILINE)
_FEWEST_OTHERS = 8
#: A zero is no measurement where every other value is above this share of their median.
_LOWEST_SHARE = 0.6


def note_sheet_codes(sheet: Sheet, findings: Findings) -> None:
    """Count the codes that ``Sheet.numbers`` reads as missing."""
    counts = []
    for column, heading in enumerate(sheet.table.header):
        text = "\n".join(sheet.table.cells[:, column])
        if column == sheet.id_column or not _LOOKS_LIKE_A_CODE.search(text):
            continue
        with suppress(InputError):  # Stray text matters only to a study that uses the column.
            numbers = sheet.numbers_with_codes(heading)
            if numbers is None:
                continue
            coded = numbers[find_codes(numbers[:, None])[:, 0]]
            if coded.size:
                counts.append(f"{coded[0]:g} in {heading} ({coded.size})")
    if counts:
        findings.notes.append(f"Codes in the sheet were read as missing: {listing(counts, 5)}.")


def _zero_thickness(values: Array, description: Description) -> Array:
    """A thickness of 0, and the other zeros of the same region, which FreeSurfer writes with it."""
    by_region = np.array([is_thickness(region) for region in description.regions])
    by_feature = np.array([is_thickness(feature) for feature in description.features])
    is_zero = values == 0
    # Standardised or residual thickness can be 0.
    is_raw = ~(values < 0).any((0, 1))
    failed = is_zero & is_raw & (by_region[:, None] | by_feature)
    return np.asarray(is_zero & failed.any(2, keepdims=True))


def _lone_zeros(flat: Array) -> Array:
    """Zeros far below every other value of their column, under whatever name. Rows of zeros stay."""
    is_zero = (flat == 0) & (np.nan_to_num(flat) != 0).any(1, keepdims=True)
    lone = np.zeros(flat.shape, dtype=bool)
    for column in np.flatnonzero(is_zero.any(0)):
        others = flat[:, column][np.nan_to_num(flat[:, column]) != 0]
        is_measurement = (
            len(np.unique(others)) >= _FEWEST_OTHERS and len(others) > 4 * is_zero[:, column].sum()
        )
        if is_measurement and others.min() > _LOWEST_SHARE * np.median(others) > 0:
            lone[:, column] = is_zero[:, column]
    return lone


def _where(mask: Array, ids: Array, description: Description) -> str:
    rows, regions = np.nonzero(mask.any(2))
    return listing((f"{description.regions[region]} of {ids[row]}" for row, region in zip(rows, regions)), 5)


def _mend_regional(measured: Input, ids: Array, findings: Findings) -> Input:
    description = measured.description
    values = measured.values
    coded = find_codes(values.reshape(len(values), -1)).reshape(values.shape)
    if coded.any():
        codes = listing(f"{code:g}" for code in np.unique(values[coded]))
        findings.notes.append(
            f"The code {codes} was read as missing ({coded.sum()}): {_where(coded, ids, description)}."
        )
        values = np.where(coded, np.nan, values)
    if (values == 0).any():
        zeros = _zero_thickness(values, description)
        zeros |= _lone_zeros(values.reshape(len(values), -1)).reshape(values.shape)
        if zeros.any():
            findings.notes.append(
                f"Zeros that cannot be measurements were read as missing ({zeros.sum()}): "
                f"{_where(zeros, ids, description)}."
            )
            values = np.where(zeros, np.nan, values)
    if values is measured.values:
        return measured
    return replace(measured, values=values)


def _refuse_coded_matrices(measured: Input, ids: Array, findings: Findings) -> None:
    flat = measured.values.reshape(len(measured), -1)
    lowest = np.fmin.reduce(flat, axis=1)
    for row in np.flatnonzero(find_codes(lowest[:, None])[:, 0] & np.isin(lowest, USUAL_CODES)):
        cause = f"The matrix holds {lowest[row]:g}, a code for a missing value"
        remedy = "Write NaN for a missing region, and 0 for no connection."
        place = None if measured.places is None else measured.places[row]
        findings.problems.append(Problem(cause, remedy, place, ids[row]))


def without_codes(measured: Input, ids: Array, findings: Findings) -> Input:
    """Regional values with NaN for what stands for no value. In a matrix, a code is refused."""
    description = measured.description
    is_from_images = description.scaling is not None
    if description.kind == "regional" and not is_from_images:
        return _mend_regional(measured, ids, findings)
    if description.kind == "connectomes":
        _refuse_coded_matrices(measured, ids, findings)
    return measured
