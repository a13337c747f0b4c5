"""How often ``predict`` flags or refuses new subjects: as they are, and after a mistake in their data.

Each cohort is split five ways. Every subject is new once, to a model of the other four parts.
"""

from dataclasses import replace

import numpy as np
from common import arguments, print_header, print_row

from eigenbrain import Cohort, InputError, predict, train
from eigenbrain.cohort.audit.codes import without_codes
from eigenbrain.errors import Findings

N_FOLDS = 5


def read_pet(data):
    folder = data / "pet_alzheimer"
    cohort = Cohort.read(folder / "participants.csv", regional=folder / "regional.csv")
    return cohort, {"label": "Group", "positive": "AD", "covariates": "Age,Sex", "regress": True}


def read_scans(data):
    folder = data / "pet_alzheimer"
    atlas = data / "atlases" / "aal116" / "ROI_MNI_V4.nii"
    cohort = Cohort.read(
        folder / "participants.csv", images=folder / "scans_4mm" / "{id}.nii.gz", atlas=atlas
    )
    return cohort, {"label": "Group", "positive": "AD"}


def read_autism(data, *inputs):
    folder = data / "fmri_autism"
    files = {"timeseries": folder / "timeseries" / "{id}.npy"}
    files["regional"] = sorted((folder / "freesurfer").glob("*.tsv"))
    cohort = Cohort.read(folder / "participants.tsv", **{name: files[name] for name in inputs})
    return cohort, {"label": "diagnosis", "positive": "autism"}


def read_matrices(folder, pattern, **task):
    return Cohort.read(folder / "participants.tsv", connectomes=folder / "connectomes" / pattern), task


COHORTS = {
    "PET table": read_pet,
    "PET scans": read_scans,
    "Autism fMRI": lambda data: read_autism(data, "timeseries"),
    "Autism FreeSurfer": lambda data: read_autism(data, "regional"),
    "Autism, both": lambda data: read_autism(data, "timeseries", "regional"),
    "Development": lambda data: read_matrices(data / "fmri_development", "{id}.npy", target="age"),
    "EEG": lambda data: read_matrices(data / "eeg_dementia", "{id}.csv", label="Group", controls="C"),
}


def one_cell(values, generator):
    values = values.copy()
    for subject in values:
        row, column = generator.choice(np.argwhere(~np.isnan(subject)))
        subject[row, column] = -999
    return values


def first_feature_empty(values, generator):
    values = values.copy()
    values[..., 0] = np.nan
    return values


def reordered(values, generator):
    order = generator.permutation(values.shape[1])
    if values.shape[1] == values.shape[2]:
        return values[:, order][:, :, order]
    return values[:, order]


def inverted(values, generator):
    """Each subject's first feature, mirrored about its own mean."""
    values = values.copy()
    values[..., 0] = 2 * np.nanmean(values[..., 0], axis=1, keepdims=True) - values[..., 0]
    return values


#: Each mistake, and the kinds of input that it can befall.
MISTAKES = {
    "One cell of -999": (one_cell, {"regional"}),
    "First feature empty": (first_feature_empty, {"regional"}),
    "Regions reordered": (reordered, {"regional", "connectomes"}),
    "Contrast inverted": (inverted, {"regional"}),
}


def spoilt(cohort, mistake, generator):
    """The cohort with a mistake in its last input, or None if the mistake does not apply."""
    change, kinds = MISTAKES[mistake]
    name, measured = list(cohort.inputs.items())[-1]
    if not kinds & set(measured.kinds):
        return None
    changed = replace(measured, values=change(measured.values, generator))
    changed = without_codes(changed, cohort.ids, Findings())  # As reading does.
    return replace(cohort, inputs={**cohort.inputs, name: changed})


def with_age_in_months(cohort):
    table = cohort.sheet.table
    cells = table.cells.copy()
    cells[:, table.index("age")] = [str(12 * age) for age in cohort.sheet.numbers("age")]
    return replace(cohort, sheet=replace(cohort.sheet, table=replace(table, cells=cells)))


def count_caught(model, cohort):
    try:
        return sum(map(bool, predict(model, cohort).flags))
    except InputError:
        return len(cohort)


def shares_caught(cohort, task):
    generator = np.random.default_rng(0)
    folds = generator.permutation(len(cohort)) % N_FOLDS
    counts = {}
    for fold in range(N_FOLDS):
        model = train(cohort.take(np.flatnonzero(folds != fold)), **task)
        new = cohort.take(np.flatnonzero(folds == fold))
        versions = {"As they are": new} | {name: spoilt(new, name, generator) for name in MISTAKES}
        versions["Age in months"] = with_age_in_months(new)
        for name, version in versions.items():
            if version is not None:
                counts[name] = counts.get(name, 0) + count_caught(model, version)
    return {name: f"{count / len(cohort):.1%}" for name, count in counts.items()}


if __name__ == "__main__":
    chosen, data = arguments(__doc__, COHORTS)
    titles = ["As they are", *MISTAKES, "Age in months"]
    print_header("Flagged or refused", "Subjects", *titles)
    for name in chosen:
        cohort, task = COHORTS[name](data)
        shares = shares_caught(cohort, task)
        print_row(name, len(cohort), *(shares.get(title, "-") for title in titles))
