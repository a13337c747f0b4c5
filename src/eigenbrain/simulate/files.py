"""The demo's simulated cohorts, as the files that a researcher would have."""

import gzip

import nibabel
import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.formats.writing import table_bytes
from eigenbrain.simulate.cohorts import simulate_regional, simulate_series
from eigenbrain.simulate.scans import simulate_atlas, simulate_scan

STAGES = ("0-normal", "1-early", "2-late", "3-dementia")
_PET_SUBJECTS = 80
_NEW_PET_SUBJECTS = 4
_FMRI_SUBJECTS = 100
_FMRI_REGIONS = 24
#: Each file's content, by its path.
Files = dict[str, bytes]


def _nifti(volume: Array, affine: Array) -> bytes:
    content = nibabel.Nifti1Image(volume, affine).to_bytes()
    return gzip.compress(content, compresslevel=1, mtime=0)


def _region_names(count: int) -> list[str]:
    return [f"parcel_{value:02}" for value in range(1, count + 1)]


def _ids(count: int) -> list[str]:
    return [f"sim-{number:03}" for number in range(1, count + 1)]


def _atlas_files(volume: Array, affine: Array) -> Files:
    numbered_names = enumerate(_region_names(volume.max()), 1)
    return {
        "atlas.nii.gz": _nifti(volume, affine),
        "atlas.tsv": table_bytes(["index", "name"], numbered_names),
    }


def _pet_files() -> Files:
    ids = _ids(_PET_SUBJECTS + _NEW_PET_SUBJECTS)
    cohort = simulate_regional(len(ids), features=1, effect=1.0)
    atlas, affine = simulate_atlas()
    files = _atlas_files(atlas, affine)
    for seed, (name, uptake) in enumerate(zip(ids, cohort.data)):
        files[f"scans/{name}.nii.gz"] = _nifti(simulate_scan(atlas, uptake, seed), affine)

    generator = np.random.default_rng(0)
    mean_ages = np.where(cohort.labels == "patient", 72, 68)
    ages = generator.normal(mean_ages, 7).round().astype(int)
    sexes = generator.choice(["F", "M"], len(ids))
    rows = list(zip(ids, cohort.labels, ages, sexes))
    header = ["participant_id", "diagnosis", "age", "sex"]
    files["participants.csv"] = table_bytes(header, rows[:_PET_SUBJECTS], ",")
    files["new.csv"] = table_bytes(["participant_id"], [[name] for name in ids[_PET_SUBJECTS:]])
    return files


def _fmri_files() -> Files:
    ids = _ids(_FMRI_SUBJECTS)
    cohort = simulate_series(len(ids), regions=_FMRI_REGIONS, frames=150, effect=2.0, classes=STAGES)
    atlas, affine = simulate_atlas(_FMRI_REGIONS)
    files = _atlas_files(atlas, affine)
    for name, series in zip(ids, cohort.data):
        files[f"series/{name}.tsv"] = table_bytes(_region_names(_FMRI_REGIONS), series.round(4).tolist())
    return files | _clinical_files(ids, cohort.labels)


def _clinical_files(ids: list[str], stages: Array) -> Files:
    """A sheet with a memory score, and a table of cortical thickness. Both fall with the stage."""
    generator = np.random.default_rng(1)
    severity = np.searchsorted(STAGES, stages)
    memory = generator.normal(26 - 3 * severity, 2).round().astype(int)
    ages = generator.normal(68 + severity, 7).round().astype(int)
    thickness = 2.5 * simulate_regional(len(ids), _FMRI_REGIONS, features=1, effect=2.0, classes=STAGES).data
    rows = ([name, *values] for name, values in zip(ids, thickness[..., 0].round(3).tolist()))
    return {
        "participants.csv": table_bytes(
            ["participant_id", "stage", "memory", "age"], zip(ids, stages, memory, ages), ","
        ),
        "thickness.csv": table_bytes(["participant_id", *_region_names(_FMRI_REGIONS)], rows, ","),
    }


def demo_files() -> Files:
    """Each file's content, by its path in the demo's folder."""
    cohorts = {"simulated-pet": _pet_files(), "simulated-fmri": _fmri_files()}
    files = {}
    for folder, contents in cohorts.items():
        for name, content in contents.items():
            files[f"{folder}/{name}"] = content
    return files
