"""Simulated output folders, with the file names of fMRIPrep, XCP-D and PETPrep."""

import json

import nibabel
import numpy as np
import pandas as pd
from series_helpers import NAMES, save_table

MNI_2009 = "MNI152NLin2009cAsym"
MNI_6 = "MNI152NLin6Asym"
#: Eight regions of 2 x 2 x 2 voxels.
LABELS = np.kron(np.arange(1, 9).reshape(2, 2, 2), np.ones((2, 2, 2))).astype(np.int16)
AFFINE = np.diag([3.0, 3, 3, 1])
MOTION = ["trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z"]
DURATIONS = [60, 120, 300]
N_FRAMES = 60


def people(n_subjects):
    return {
        "participant_id": [f"sub-{number:02d}" for number in range(1, n_subjects + 1)],
        "diagnosis": [("control", "patient")[number % 2] for number in range(n_subjects)],
    }


def save_nifti(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(nibabel.Nifti1Image(values, AFFINE), path)
    return path


def save_atlas(folder, name="atlas"):
    save_table(folder / f"{name}.tsv", {"index": range(1, 9), "name": NAMES})
    return save_nifti(folder / f"{name}.nii.gz", LABELS)


class Tree:
    """A folder to which runs are added. ``stem`` is the start of their names, such as sub-01_task-rest."""

    def __init__(self, root, tool):
        self.root = root
        self.generator = np.random.default_rng(0)
        root.mkdir(parents=True)
        description = {"DatasetType": "derivative", "GeneratedBy": [{"Name": tool, "Version": "1.2.3"}]}
        (root / "dataset_description.json").write_text(json.dumps(description))

    def path(self, stem, rest, kind="func"):
        folders = [part for part in stem.split("_") if part.startswith(("sub-", "ses-"))]
        path = self.root.joinpath(*folders, kind, f"{stem}_{rest}")
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def series(self, stem, n_frames=N_FRAMES):
        """In patients, who have even numbers, half of the regions share a signal."""
        series = self.generator.normal(size=(n_frames, 8))
        if int(stem[4:6]) % 2 == 0:
            series[:, :4] += self.generator.normal(size=(n_frames, 1))
        return series

    def motion(self, n_frames, moved):
        table = pd.DataFrame(self.generator.normal(size=(n_frames, 6)) / 100, columns=MOTION)
        table["framewise_displacement"] = self.generator.uniform(0.05, 0.3, n_frames)
        table.loc[list(moved), "framewise_displacement"] = 1.5
        table.loc[0, "framewise_displacement"] = np.nan
        return table

    def bold(self, stem, name, series):
        path = save_nifti(self.path(stem, f"{name}_bold.nii.gz"), series.T[LABELS - 1].astype(np.float32))
        self.path(stem, f"{name}_bold.json").write_text('{"RepetitionTime": 2.0}')
        return path

    def fmriprep(self, stem, spaces=(MNI_2009,), moved=(9,), n_frames=N_FRAMES, suffix="timeseries"):
        for space in spaces:
            self.bold(stem, f"space-{space}_desc-preproc", 100 + self.series(stem, n_frames))
            save_nifti(self.path(stem, f"space-{space}_desc-brain_mask.nii.gz"), LABELS)
            save_nifti(self.path(stem, f"space-{space}_boldref.nii.gz"), LABELS)
        confounds = self.motion(n_frames, moved)
        confounds[["csf", "white_matter", "global_signal"]] = self.generator.normal(size=(n_frames, 3))
        save_table(self.path(stem, f"desc-confounds_{suffix}.tsv"), confounds)
        return confounds

    def xcp_d(self, stem, names=("seg-Toy_stat-mean",), moved=(9,), interpolated=False, series=None):
        """Returns the frames that are not censored."""
        series = self.series(stem) if series is None else series
        outliers = np.isin(np.arange(len(series)), moved)
        table = pd.DataFrame(series if interpolated else series[~outliers], columns=NAMES)
        for name in names:
            save_table(self.path(stem, f"space-{MNI_6}_{name}_timeseries.tsv"), table)
        save_table(self.path(stem, f"space-{MNI_6}_seg-Toy_stat-pearsoncorrelation_relmat.tsv"), table.corr())
        save_table(self.path(stem, "motion.tsv"), self.motion(len(series), moved))
        save_table(self.path(stem, "outliers.tsv"), {"framewise_displacement": outliers.astype(int)})
        return series[~outliers]

    def petprep(self, stem, spaces=(MNI_2009, "T1w")):
        """Returns each region's activity, averaged over the frames."""
        curves = self.generator.normal(10, 0.5, size=(3, 8)) * [[1], [2], [3]]
        if int(stem[4:6]) % 2 == 0:
            curves[:, :2] *= 0.7
        for space in spaces:
            voxels = curves.T[LABELS - 1] + self.generator.normal(size=(*LABELS.shape, 3))
            save_nifti(self.path(stem, f"space-{space}_desc-preproc_pet.nii.gz", "pet"), voxels)
            sidecar = {"FrameDuration": DURATIONS, "FrameTimesStart": [0, 60, 180]}
            self.path(stem, f"space-{space}_desc-preproc_pet.json", "pet").write_text(json.dumps(sidecar))
        times = {"frame_start": [0, 60, 180], "frame_end": [60, 180, 480]}
        save_table(
            self.path(stem, "desc-preproc_seg-gtm_tacs.tsv", "pet"), times | dict(zip(NAMES, curves.T))
        )
        reference = times | {"cerebellum": curves[:, 7]}
        save_table(self.path(stem, "label-cerebellum_desc-preproc_tacs.tsv", "pet"), reference)
        save_table(self.path(stem, "desc-confounds_timeseries.tsv", "pet"), self.motion(3, ()))
        return np.average(curves, axis=0, weights=DURATIONS)
