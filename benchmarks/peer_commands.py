"""The peers on the ``fold`` column, as commands. ``peer_commands.py NAME DATA`` prints a figure.

They import nothing of eigenbrain's, whose start-up must not count against them.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import peers
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score


def splits_of(sheet):
    return [
        (np.flatnonzero(sheet.fold != fold), np.flatnonzero(sheet.fold == fold)) for fold in set(sheet.fold)
    ]


def autism(data):
    folder = data / "fmri_autism"
    sheet = pd.read_csv(folder / "participants.tsv", sep="\t", dtype={"participant_id": str})
    series = [np.load(folder / f"timeseries/{name}.npy").astype(np.float64) for name in sheet.participant_id]
    return sheet, series


def tangent_diagnosis(data):
    sheet, series = autism(data)
    labels = (sheet.diagnosis == "autism").to_numpy()
    splits = splits_of(sheet)
    pipeline = peers.nilearn_logistic("tangent")
    by_fold = Parallel(-1)(
        delayed(peers.fold_probabilities)(pipeline, series, labels, *split) for split in splits
    )
    return np.mean([roc_auc_score(labels[test], shares[:, 1]) for (_, test), shares in zip(splits, by_fold)])


def fold_ages(series, ages, train, test):
    pipeline = peers.nilearn_ridge("tangent").fit([series[row] for row in train], ages[train])
    return pipeline.predict([series[row] for row in test])


def tangent_age(data):
    sheet, series = autism(data)
    ages = sheet.age.to_numpy()
    splits = splits_of(sheet)
    by_fold = Parallel(-1)(delayed(fold_ages)(series, ages, *split) for split in splits)
    tested = np.concatenate([test for _, test in splits])
    return np.corrcoef(np.concatenate(by_fold), ages[tested])[0, 1]


def decoder(data):
    sheet = pd.read_csv(data / "pet_alzheimer/participants.csv")
    paths = [data / f"pet_alzheimer/scans_4mm/{name}.nii.gz" for name in sheet.Subject]
    labels = (sheet.Group == "AD").to_numpy()
    return peers.decoder_auc(paths, data / "atlases/aal116/ROI_MNI_V4.nii", labels, splits_of(sheet))


if __name__ == "__main__":
    job = {each.__name__: each for each in (tangent_diagnosis, tangent_age, decoder)}[sys.argv[1]]
    print(job(Path(sys.argv[2])))
