"""The demo's simulated cohorts, as the files that a researcher would have."""

import gzip

import nibabel
import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.formats.writing import table_bytes
from eigenbrain.simulate.cohorts import simulate_regional, simulate_series
from eigenbrain.simulate.scans import simulate_atlas, simulate_scan

STAGES = ("0-normal", "1-early", "2-late", "3-dementia")
_NEW_SUBJECTS = 4


def _nifti(volume: Array, affine: Array) -> bytes:
    return gzip.compress(nibabel.Nifti1Image(volume, affine).to_bytes(), 1, mtime=0)


def _atlas_files(volume: Array, affine: Array) -> tuple[dict[str, bytes], list[str]]:
    names = [f"parcel_{value:02}" for value in range(1, volume.max() + 1)]
    return {
        "atlas.nii.gz": _nifti(volume, affine),
        "atlas.tsv": table_bytes(["index", "name"], enumerate(names, 1)),
    }, names


def _ids(count: int) -> list[str]:
    return [f"sim-{number:03}" for number in range(1, count + 1)]


def _pet_files(subjects: int = 80) -> dict[str, bytes]:
    atlas, affine = simulate_atlas()
    cohort, generator = (
        simulate_regional(subjects + _NEW_SUBJECTS, features=1, effect=1.0),
        np.random.default_rng(0),
    )
    ids, files = _ids(len(cohort.labels)), _atlas_files(atlas, affine)[0]
    for seed, (name, uptake) in enumerate(zip(ids, cohort.data)):
        files[f"scans/{name}.nii.gz"] = _nifti(simulate_scan(atlas, uptake, seed), affine)
    ages = generator.normal(68 + 4 * (cohort.labels == "patient"), 7).round().astype(int)
    rows = list(zip(ids, cohort.labels, ages, generator.choice(["F", "M"], len(ids))))
    files["participants.csv"] = table_bytes(
        ["participant_id", "diagnosis", "age", "sex"], rows[:subjects], ","
    )
    return files | {"new.csv": table_bytes(["participant_id"], zip(ids[subjects:]))}


def _fmri_files(subjects: int = 100) -> dict[str, bytes]:
    cohort = simulate_series(subjects, regions=24, frames=150, effect=2.0, classes=STAGES)
    files, names = _atlas_files(*simulate_atlas(24))
    for name, series in zip(_ids(subjects), cohort.data):
        files[f"series/{name}.tsv"] = table_bytes(names, series.round(4).tolist())
    return files | {
        "participants.csv": table_bytes(["participant_id", "stage"], zip(_ids(subjects), cohort.labels), ",")
    }


def demo_files() -> dict[str, bytes]:
    """Each file's content, by its path in the demo's folder."""
    cohorts = {"simulated-pet": _pet_files(), "simulated-fmri": _fmri_files()}
    return {
        f"{folder}/{name}": content for folder, files in cohorts.items() for name, content in files.items()
    }
