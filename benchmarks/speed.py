"""Each job beside its peer, or beside version 0.1.0: in the same run, on the same cores, with both results.

Every side runs in a process of its own, so that its peak memory is its own.
"""

from functools import partial

import nibabel
import numpy as np
import peers
from common import arguments, load, measure, print_comparisons, same
from joblib import Parallel, delayed
from processes import (
    SIMULATED_OUTCOME,
    beside_release,
    current_source,
    evaluate,
    peer_figure,
    write_arrays,
    write_table,
)

import eigenbrain
from eigenbrain.simulate import simulate_regional, simulate_series

AAL = "atlases/aal116/ROI_MNI_V4.nii"
AUTISTIC = ["--label", "diagnosis", "--positive", "autism"]
ALZHEIMER = ["--label", "Group", "--positive", "AD"]
AUTO_ON_GIVEN_FOLDS = ["--model", "auto", "--cv", "column:fold"]
RELEASE = "version 0.1.0"


def both_aucs(ours, theirs):
    return f"AUC {ours['auc']:.3f} against {theirs['auc']:.3f}"


def autism_cohort(data):
    folder = data / "fmri_autism"
    return [folder / "participants.tsv", "--timeseries", folder / "timeseries/{id}.npy"]


def autism_study(extra, data, scratch):
    words = [*autism_cohort(data), *AUTISTIC, "--site", "site", "--covariates", "age,sex,mean_fd", *extra]
    return *beside_release(words, scratch), both_aucs


def pet_study(data, scratch):
    folder = data / "pet_alzheimer"
    words = [folder / "participants.csv", "--regional", folder / "regional.csv", *ALZHEIMER]
    return *beside_release([*words, "--covariates", "Age,Sex"], scratch, rounds=2), both_aucs


def wide_table(data, scratch):
    made = simulate_regional(100, 1160)
    return *beside_release(
        [*write_table(scratch, made.data, made.labels), *SIMULATED_OUTCOME], scratch
    ), both_aucs


def wide_series(data, scratch):
    made = simulate_series(100, 500, frames=200, effect=3.0)
    cohort = [*write_arrays(scratch, "--timeseries", made.data, made.labels), "--time-axis", "rows"]
    return *beside_release([*cohort, *SIMULATED_OUTCOME], scratch), both_aucs


def beside_peer(words, peer, metric, data, scratch):
    ours = measure(evaluate, current_source(), [*words, *AUTO_ON_GIVEN_FOLDS], scratch, rounds=1)
    theirs = measure(peer_figure, peer, data, rounds=0)
    return ours, theirs, lambda metrics, figure: f"{metric} {metrics[metric]:.3f} against {figure:.3f}"


def autism_diagnosis(data, scratch):
    words = [*autism_cohort(data), *AUTISTIC, "--site", "none"]
    return beside_peer(words, "tangent_diagnosis", "auc", data, scratch)


def autism_age(data, scratch):
    words = [*autism_cohort(data), "--target", "age", "--site", "none"]
    return beside_peer(words, "tangent_age", "r", data, scratch)


def voxels(data, scratch):
    folder = data / "pet_alzheimer"
    words = [folder / "participants.csv", "--images", folder / "scans_4mm/{id}.nii.gz", "--atlas", data / AAL]
    return beside_peer([*words, *ALZHEIMER], "decoder", "auc", data, scratch)


def glrt_evaluation(features, labels):
    cohort = eigenbrain.Cohort.from_arrays(features, {"y": labels})
    result = eigenbrain.evaluate(cohort, "y", positive=1, models="glrt-published", cv="loo", jobs=1)
    return result.predictions.score


def glrt(data, scratch):
    cohort, _ = load("PET", data)
    inputs = (cohort.data, (cohort.column("Group") == "AD").astype(int))
    ours = measure(glrt_evaluation, *inputs, threads=1)
    return ours, measure(peers.numpy_glrt, *inputs, threads=1), same(1e-6)


def own_means(paths, atlas):
    return eigenbrain.regional_features(paths, atlas, n_jobs=1, reference="none")[..., 0] / 1e4


def masker_means(paths, atlas):
    return peers.masker_signals(paths, atlas).reshape(len(paths), -1) / 1e4


def scans(data, scratch):
    paths = []
    for source in sorted((data / "pet_alzheimer/scans").glob("*.hdr")):
        paths.append(scratch / f"{source.stem}.nii.gz")
        nibabel.save(nibabel.load(source), paths[-1])
    ours = measure(own_means, paths, data / AAL)
    return ours, measure(masker_means, paths, data / AAL, threads=1), same(1e-5)


def own_bold(path, atlas):
    with eigenbrain.running(jobs=1):
        cohort = eigenbrain.Cohort.read({"id": ["bold"]}, images=path.with_name("{id}.nii.gz"), atlas=atlas)
    return cohort.data[0]


def masker_bold(path, atlas):
    return np.corrcoef(peers.masker_signals([path], atlas)[0].T)


def bold(n_frames, data, scratch):
    atlas = nibabel.load(data / AAL)
    inside = np.asarray(atlas.dataobj) > 0
    volumes = np.zeros((*atlas.shape, n_frames), np.float32, order="F")
    volumes[inside] = np.random.default_rng(0).normal(1000, 50, (inside.sum(), n_frames))
    path = scratch / "bold.nii.gz"
    nibabel.save(nibabel.Nifti1Image(volumes, atlas.affine), path)
    ours = measure(own_bold, path, data / AAL, rounds=1)
    return ours, measure(masker_bold, path, data / AAL, threads=1, rounds=1), same(1e-4)


def own_surface(folder):
    files = {"images": folder / "{id}.dtseries.nii", "atlas": folder / "parcels.dlabel.nii"}
    with eigenbrain.running(jobs=1):
        return eigenbrain.Cohort.read({"id": ["bold"]}, **files).data[0]


def nibabel_surface(folder):
    labels = nibabel.load(folder / "parcels.dlabel.nii").get_fdata()[0]
    values = nibabel.load(folder / "bold.dtseries.nii").get_fdata(dtype=np.float32)
    return np.corrcoef([values[:, labels == label].mean(1) for label in np.unique(labels)])


def surface(n_frames, data, scratch):
    axes = nibabel.cifti2
    brain = nibabel.load(next(data.glob("formats/cifti_dense/*.dtseries.nii"))).header.get_axis(1)
    subcortex = np.zeros((91, 109, 91))
    subcortex[30:60, 40:70, 20:55] = 1
    brain += axes.BrainModelAxis.from_mask(subcortex, "ThalamusLeft", np.diag([2, 2, 2, 1]))
    labels = 1 + np.arange(len(brain), dtype=np.float32)[None] * 400 // len(brain)
    names = axes.LabelAxis(["parcels"], [{label: (f"p{label}", (0, 0, 0, 1)) for label in range(401)}])
    nibabel.save(nibabel.Cifti2Image(labels, (names, brain)), scratch / "parcels.dlabel.nii")
    values = np.random.default_rng(0).standard_normal((n_frames, len(brain)), dtype=np.float32)
    series = nibabel.Cifti2Image(values, (axes.SeriesAxis(0, 1, n_frames), brain))
    nibabel.save(series, scratch / "bold.dtseries.nii")
    ours = measure(own_surface, scratch, rounds=1)
    return ours, measure(nibabel_surface, scratch, threads=1, rounds=1), same(1e-4)


def own_proteins(cohort):
    return eigenbrain.evaluate(cohort, models="auto", cv="1x10").headline_metrics["accuracy"]


def grakel_proteins(cohort, folds):
    gram = peers.weisfeiler_lehman_kernel(cohort.data)
    labels = cohort.column("label")
    by_fold = Parallel(-1)(
        delayed(peers.svm_predictions)(gram, labels, fold.train, fold.test) for fold in folds
    )
    return np.mean([np.mean(predicted == labels[fold.test]) for fold, predicted in zip(folds, by_fold)])


def proteins(data, scratch):
    cohort, _ = load("PROTEINS", data)
    folds = eigenbrain.evaluate(cohort, models="logistic", cv="1x10").study.runs["main"].folds.folds
    return (
        measure(own_proteins, cohort, rounds=1),
        measure(grakel_proteins, cohort, folds, rounds=1),
        lambda ours, theirs: f"accuracy {ours:.3f} against {theirs:.3f}",
    )


JOBS = {
    "autism": [("Default `evaluate`, autism, with site and covariates", RELEASE, partial(autism_study, []))],
    "permutations": [
        (
            "The same with `--model auto --permutations 1000`",
            RELEASE,
            partial(autism_study, ["--model", "auto", "--permutations", "1000"]),
        )
    ],
    "pet": [("Default `evaluate`, PET table, with covariates", RELEASE, pet_study)],
    "wide-table": [("Default `evaluate`, simulated table, 100 x 1,160 regions", RELEASE, wide_table)],
    "wide-series": [("Default `evaluate`, simulated series, 100 x 500 regions", RELEASE, wide_series)],
    "diagnosis": [
        ("`auto`, autism, `fold` column: diagnosis", "nilearn tangent + logistic", autism_diagnosis)
    ],
    "age": [("`auto`, autism, `fold` column: age", "nilearn tangent + ridge", autism_age)],
    "voxels": [("`auto`, PET scans at 4 mm, `fold` column", "nilearn `Decoder`", voxels)],
    "proteins": [("`auto` on PROTEINS, 10 folds", "GraKeL Weisfeiler-Lehman + SVM", proteins)],
    "glrt": [("`evaluate` of `glrt-published`, leave-one-out", "NumPy loop, scores only", glrt)],
    "images": [
        ("Five statistics from 36 .nii.gz scans", "`NiftiLabelsMasker`, mean only", scans),
        ("Series from simulated BOLD, 100 frames", "`NiftiLabelsMasker`", partial(bold, 100)),
        ("Series from simulated BOLD, 300 frames", "`NiftiLabelsMasker`", partial(bold, 300)),
        ("Series from a simulated dtseries, 300 frames", "nibabel + NumPy", partial(surface, 300)),
        ("Series from a simulated dtseries, 1,200 frames", "nibabel + NumPy", partial(surface, 1200)),
    ],
}


if __name__ == "__main__":
    names, folder = arguments(__doc__, JOBS)
    print_comparisons([row for name in names for row in JOBS[name]], folder)
