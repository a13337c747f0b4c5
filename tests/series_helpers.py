"""Simulated series and files for the tests of the series and matrix readers."""

import h5py
import numpy as np
import pandas as pd
from helpers import ROOT, save_image, write
from scipy.io import savemat

CASES = ROOT / "tests" / "cases"
IDS = ["a", "b", "c", "d"]
NAMES = [f"area_{letter}" for letter in "pqrstuvw"]


def simulate_series(n_scans=4, n_frames=60, n_regions=8, seed=0):
    """Scans x frames x regions, white in time, with one network that all scans share."""
    generator = np.random.default_rng(seed)
    loadings = generator.normal(size=(3, n_regions))
    shared = generator.normal(size=(n_scans, n_frames, 3)) @ loadings
    return shared + generator.normal(size=shared.shape)


def correlations(scans):
    return np.array([np.corrcoef(series.T) for series in scans])


def save_each(folder, name, save, arrays):
    """Save a file for each of ``IDS``, and return their pattern."""
    for identifier, values in zip(IDS, arrays):
        save(folder / name.format(id=identifier), values)
    return folder / name


def save_table(path, table, **options):
    pd.DataFrame(table).to_csv(path, **{"sep": "\t", "index": False, "na_rep": "n/a"} | options)


def save_atlas(folder, values, names=None):
    path = save_image(folder / f"atlas{len(values)}.nii", np.array(values, np.int16).reshape(-1, 1, 1))
    if names:
        write(path.with_suffix(".tsv"), "\n".join(f"{value}\t{name}" for value, name in zip(values, names)))
    return path


def save_mat_73(path, variables):
    """Arrays, text, lists as cell arrays and dicts as structs, laid out as MATLAB's v7.3 does."""

    def add(group, name, value):
        if isinstance(value, dict):
            item = group.create_group(name)
            for field, content in value.items():
                add(item, field, content)
            matlab_class = "struct"
        elif isinstance(value, list):
            hidden = group.file.require_group("#refs#")
            cells = [add(hidden, f"cell{len(hidden)}", cell).ref for cell in value]
            item = group.create_dataset(name, data=np.array([cells], dtype=h5py.ref_dtype))
            matlab_class = "cell"
        elif isinstance(value, str):
            item = group.create_dataset(name, data=np.array([[ord(each)] for each in value], np.uint16))
            matlab_class = "char"
        else:
            item = group.create_dataset(name, data=np.atleast_2d(value).T)
            matlab_class = "double"
        item.attrs["MATLAB_class"] = np.bytes_(matlab_class)
        return item

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            add(file, name, value)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def save_mat_5(path, variables):
    """The same content as a classic file."""

    def convert(value):
        if isinstance(value, dict):
            return {field: convert(content) for field, content in value.items()}
        if not isinstance(value, list):
            return value
        cells = np.empty(len(value), dtype=object)
        for place, cell in enumerate(value):
            cells[place] = convert(cell)
        return cells

    savemat(path, convert(variables))


def choices(cohort, topic):
    return [
        each.value for measured in cohort.inputs.values() for each in measured.choices if each.topic == topic
    ]


def methods(cohort):
    return " ".join(
        each.method for measured in cohort.inputs.values() for each in measured.choices if each.method
    )
