"""The ``.mat`` files of the CONN toolbox."""

import re

import numpy as np

from eigenbrain.errors import InputError, listing
from eigenbrain.formats.binary_arrays.variables import Variables, Wanted, require_size
from eigenbrain.formats.stored import Stored

#: CONN lists its tissue signals and first-level covariates among the regions.
_COVARIATE = re.compile(
    r"(Grey Matter|White Matter|CSF|realignment|scrubbing|QC_timeseries|Effect of .*)(_\d+)*", re.IGNORECASE
)


def _has_names(variables: Variables, *keys: str) -> bool:
    return all(key in variables and variables[key].holds == "text" for key in keys)


def _connectivity(variables: Variables) -> Stored:
    """``Z`` is sources x targets, or that x subjects. The regions are the sources."""
    sources = variables["names"].texts()
    targets = variables["names2"].texts()
    shape = variables["Z"].shape
    if shape[:2] != (len(sources), len(targets)):
        cause = f"Z has shape {shape}, but there are {len(sources)} names and {len(targets)} names2"
        raise InputError(cause, "Give the file as CONN wrote it.")
    absent = [source for source in sources if source not in targets]
    if absent:
        cause = f"The sources {listing(absent)} are not among the targets"
        raise InputError(cause, "Give the results of an ROI-to-ROI analysis.")
    require_size(shape)
    values = variables["Z"].read()[:, [targets.index(source) for source in sources]]
    is_stack = values.ndim == 3
    if is_stack:
        values = np.moveaxis(values, 2, 0)
    lists = {
        key: each.texts() for key, each in variables.items() if each.is_list and not key.startswith("names")
    }
    return Stored(
        values,
        columns=sources,
        layout="CONN's sources by targets",
        matrix_kind="fisher-z",
        is_stack=is_stack,
        lists=lists,
    )


def _series(variables: Variables) -> Stored | None:
    """``data`` is a cell for each name, with frames x components. A region's first component is its mean."""
    names = variables["names"].texts()
    data = variables["data"]
    kept = [place for place, name in enumerate(names) if not _COVARIATE.fullmatch(name)]
    if data.holds not in ("stack", "columns") or len(kept) in (0, len(names)):
        return None
    cells = data.read()
    if data.holds == "columns":
        cells = cells.T[:, :, None]
    if len(cells) != len(names):
        return None
    return Stored(
        np.column_stack([cells[place][:, 0] for place in kept]),
        columns=tuple(names[place] for place in kept),
        titles_are_names=True,
        layout="CONN's regional series, without its tissue signals and covariates",
        time_axis=0,
    )


def read_conn(variables: Variables, wanted: Wanted) -> Stored | None:
    """The connectivity or the series, with their region names; None if the variables are not CONN's."""
    if "Z" in variables and wanted.name in (None, "Z") and _has_names(variables, "names", "names2"):
        return _connectivity(variables)
    if "data" in variables and wanted.name in (None, "data") and _has_names(variables, "names"):
        return _series(variables)
    return None
