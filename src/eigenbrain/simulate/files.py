"""The demo's simulated cohorts, as the files that a researcher would have."""

import gzip

import nibabel
import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.formats.tables.writing import table_bytes
from eigenbrain.simulate.cohorts import simulate_regional, simulate_series
from eigenbrain.simulate.scans import simulate_atlas, simulate_scan

STAGES = ("0-normal", "1-early", "2-late", "3-dementia")
_PET_HEADER = ("participant_id", "diagnosis", "age", "sex")
_PET_SUBJECTS = 80
#: Of the subjects for ``predict``: a clear control, a clear patient, a doubtful case, and a usual patient.
_NEW_SEVERITIES = (-0.7, 3.0, 0.2, 1.5)
_VALIDATION_SUBJECTS = 50
_VISITING_PERSONS = 40
_FMRI_SUBJECTS = 100
_FMRI_REGIONS = 24
_FRAMES = 150
_MOTION_COLUMNS = ("trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z")
_HEAD_RADIUS = 50
#: Some of FreeSurfer's names. The simulated loss falls on the first two.
_GYRI = (
    "entorhinal",
    "middletemporal",
    "cuneus",
    "fusiform",
    "insula",
    "lingual",
    "paracentral",
    "postcentral",
    "precentral",
    "precuneus",
    "superiorfrontal",
    "supramarginal",
)
#: Each file's content, by its path.
Files = dict[str, bytes]


def _nifti(volume: Array, affine: Array) -> bytes:
    content = nibabel.Nifti1Image(volume, affine).to_bytes()
    return gzip.compress(content, compresslevel=1, mtime=0)


def _region_names(count: int) -> list[str]:
    return [f"parcel_{value:02}" for value in range(1, count + 1)]


def _ids(count: int, first: int = 1) -> list[str]:
    return [f"sim-{number:03}" for number in range(first, first + count)]


def _atlas_files(volume: Array, affine: Array) -> Files:
    numbered_names = enumerate(_region_names(volume.max()), 1)
    return {
        "atlas.nii.gz": _nifti(volume, affine),
        "atlas.tsv": table_bytes(["index", "name"], numbered_names),
    }


def _scan_files(folder: str, ids: list[str], uptakes: Array, first_seed: int) -> Files:
    atlas, affine = simulate_atlas()
    return {
        f"{folder}/{name}.nii.gz": _nifti(simulate_scan(atlas, uptake, seed), affine)
        for seed, (name, uptake) in enumerate(zip(ids, uptakes), start=first_seed)
    }


def _pet_rows(
    ids: list[str], labels: Array, *, control_age: int, seed: int
) -> list[tuple[str, str, int, str]]:
    """Rows of a sheet. Patients are a little older, as they are in most studies."""
    generator = np.random.default_rng(seed)
    ages = generator.normal(control_age + 4 * (labels == "patient"), 7).round().astype(int)
    sexes = generator.choice(["F", "M"], len(ids))
    return list(zip(ids, labels, ages, sexes))


def _new_uptakes() -> Array:
    """Subjects who differ from the usual control by little but their severity."""
    healthy = simulate_regional(_PET_SUBJECTS, features=1, effect=0.0, seed=1)
    usual = healthy.data.mean(0)
    uptakes = usual + 0.7 * (healthy.data[: len(_NEW_SEVERITIES)] - usual)
    uptakes[:, healthy.planted] -= healthy.data.std(0).mean() * np.reshape(_NEW_SEVERITIES, (-1, 1, 1))
    return np.asarray(uptakes)


def _pet_files() -> Files:
    ids = _ids(_PET_SUBJECTS + len(_NEW_SEVERITIES))
    cohort = simulate_regional(len(ids), features=1, effect=1.0)
    uptakes = np.concatenate([cohort.data[:_PET_SUBJECTS], _new_uptakes()])
    rows = _pet_rows(ids, cohort.labels, control_age=68, seed=0)
    new_rows = [(name, age, sex) for name, _, age, sex in rows[_PET_SUBJECTS:]]
    sheets = {
        "participants.csv": table_bytes(_PET_HEADER, rows[:_PET_SUBJECTS], ","),
        "new.csv": table_bytes(["participant_id", "age", "sex"], new_rows, ","),
    }
    return _atlas_files(*simulate_atlas()) | _scan_files("scans", ids, uptakes, first_seed=0) | sheets


def _validation_files() -> Files:
    """A second, older cohort of the same disease."""
    ids = _ids(_VALIDATION_SUBJECTS, first=101)
    cohort = simulate_regional(len(ids), features=1, effect=1.0, seed=2)
    rows = _pet_rows(ids, cohort.labels, control_age=73, seed=2)
    scans = _scan_files("validation", ids, cohort.data, first_seed=100)
    return scans | {"validation.csv": table_bytes(_PET_HEADER, rows, ",")}


def _visit_files() -> Files:
    """A third cohort, as a regional table. Each person has two or three visits, which are much alike."""
    ids = _ids(_VISITING_PERSONS, first=201)
    cohort = simulate_regional(len(ids), features=1, effect=1.0, seed=3)
    generator = np.random.default_rng(3)
    sheet_rows = []
    table_rows = []
    for (name, label, age, sex), uptake in zip(
        _pet_rows(ids, cohort.labels, control_age=68, seed=3), cohort.data
    ):
        for year in range(generator.integers(2, 4)):
            session = f"m{12 * year:02}"
            measured = generator.normal(uptake[:, 0], 0.015)
            sheet_rows.append([name, session, label, age + year, sex])
            table_rows.append([name, session, *measured.round(4).tolist()])
    keys = ["participant_id", "session"]
    return {
        "visits.csv": table_bytes([*keys, *_PET_HEADER[1:]], sheet_rows, ","),
        "visits-uptake.csv": table_bytes([*keys, *_region_names(cohort.data.shape[1])], table_rows, ","),
    }


def _fmri_files() -> Files:
    ids = _ids(_FMRI_SUBJECTS)
    cohort = simulate_series(len(ids), regions=_FMRI_REGIONS, frames=_FRAMES, effect=2.0, classes=STAGES)
    atlas, affine = simulate_atlas(_FMRI_REGIONS)
    files = _atlas_files(atlas, affine)
    for name, series in zip(ids, cohort.data):
        files[f"series/{name}.tsv"] = table_bytes(_region_names(_FMRI_REGIONS), series.round(4).tolist())
    return (
        files
        | _clinical_files(ids, cohort.labels)
        | _confound_files(ids, cohort.labels)
        | _freesurfer_files(ids)
    )


def _confound_files(ids: list[str], stages: Array) -> Files:
    """Head motion as fMRIPrep names it. Later stages move more, and the series do not show it."""
    generator = np.random.default_rng(2)
    files = {}
    for name, severity in zip(ids, np.searchsorted(STAGES, stages)):
        restlessness = generator.lognormal(-3.9 + 0.1 * severity, 0.4)
        steps = restlessness * generator.standard_t(4, (_FRAMES, len(_MOTION_COLUMNS)))
        motion = steps.cumsum(0)
        motion[:, 3:] /= _HEAD_RADIUS
        displacements = ["n/a", *np.abs(steps[1:]).sum(1).round(4).tolist()]
        tissues = generator.normal(size=(_FRAMES, 2)).round(3)
        frames = np.hstack([motion.round(6), tissues]).tolist()
        rows = ([*frame, displacement] for frame, displacement in zip(frames, displacements))
        header = [*_MOTION_COLUMNS, "csf", "white_matter", "framewise_displacement"]
        files[f"confounds/{name}.tsv"] = table_bytes(header, rows)
    return files


def _freesurfer_files(ids: list[str]) -> Files:
    """A table of thickness for each hemisphere, as aparcstats2table lays it out."""
    both_sides = simulate_regional(len(ids), 2 * len(_GYRI), features=1, effect=2.0, classes=STAGES, seed=4)
    head_sizes = np.random.default_rng(4).normal(1.5e6, 1.4e5, len(ids)).round()
    files = {}
    for first, side in enumerate(("lh", "rh")):
        thickness = 2.5 * both_sides.data[:, first::2, 0]
        names = [f"{side}_{gyrus}_thickness" for gyrus in (*_GYRI, "MeanThickness")]
        values = np.column_stack([thickness, thickness.mean(1), head_sizes]).round(3).tolist()
        rows = ([name, *row] for name, row in zip(ids, values))
        files[f"{side}.thickness.tsv"] = table_bytes([f"{side}.aparc.thickness", *names, "eTIV"], rows)
    return files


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
    cohorts = {
        "simulated-pet": _pet_files() | _validation_files() | _visit_files(),
        "simulated-fmri": _fmri_files(),
    }
    files = {}
    for folder, contents in cohorts.items():
        for name, content in contents.items():
            files[f"{folder}/{name}"] = content
    return files
