"""Each job beside its peer: in the same run, on the same cores, with a check that the results agree.

Every side runs in a process of its own, so that its peak memory is its own.
"""

import json
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import peers
from common import arguments, autism_series, hardware, load, measure, print_header, print_row
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

import eigenbrain
from eigenbrain.models.members import Split
from eigenbrain.models.targets import Targets
from eigenbrain.simulate import simulate_connectomes

KERNEL_SUBJECTS = {19: 400, 64: 150, 116: 100, 200: 50, 400: 32, 1000: 16}


def same(tolerance):
    def check(ours, theirs):
        gap = np.abs(np.asarray(ours) - theirs).max()
        assert gap < tolerance, gap
        return f"within {gap:.0e}"

    return check


def side_by_side(name):
    return lambda ours, theirs: f"{name} {ours:.3f} against {theirs:.3f}"


def simulated_graphs(regions, subjects):
    matrices = simulate_connectomes(subjects, regions).data * (1 - np.eye(regions))
    return (matrices > np.quantile(matrices, 0.6, axis=(1, 2), keepdims=True)).astype(np.float64)


def own_kernel(graphs, jobs=1):
    return eigenbrain.EntropyKernel(n_jobs=jobs).fit_transform(graphs)


def kernel(regions, data, scratch):
    graphs = simulated_graphs(regions, KERNEL_SUBJECTS[regions])
    return measure(own_kernel, graphs), measure(peers.numpy_entropy_kernel, graphs, threads=1), same(1e-9)


def two_cores(data, scratch):
    graphs = simulated_graphs(116, 300)
    return measure(own_kernel, graphs, 2), measure(own_kernel, graphs), same(1e-15)


def glrt_scores(features, labels):
    """The three stages without calibration, as permutations run them."""
    model, rows = eigenbrain.make_model("glrt-published", "regional"), np.arange(len(labels))
    embedding, scores = model.embed(features), []
    for row in rows:
        split = Split(train := np.delete(rows, row), rows[row : row + 1], train)
        learnt = model.learn(model.prepare(embedding, split), Targets(labels[train], train, 2), split, False)
        scores.append(learnt.evidence[0, 1] - learnt.evidence[0, 0])
    return scores


def glrt_evaluation(features, labels):
    cohort = eigenbrain.Cohort.from_arrays(features, {"y": labels})
    return eigenbrain.evaluate(
        cohort, "y", positive=1, models="glrt-published", cv="loo", jobs=1
    ).predictions.score


def glrt(function, data, scratch):
    cohort, _ = load("PET", data)
    inputs = (cohort.data, (cohort.column("Group") == "AD").astype(int))
    return measure(function, *inputs, threads=1), measure(peers.numpy_glrt, *inputs, threads=1), same(1e-6)


def own_means(paths, atlas):
    return eigenbrain.regional_features(paths, atlas, n_jobs=1, reference="none")[..., 0] / 1e4


def masker_means(paths, atlas):
    return peers.masker_signals(paths, atlas).reshape(len(paths), -1) / 1e4


def scans(data, scratch):
    paths, atlas = [], data / "atlases/aal116/ROI_MNI_V4.nii"
    for source in sorted((data / "pet_alzheimer/scans").glob("*.hdr")):
        paths.append(scratch / f"{source.stem}.nii.gz")
        nibabel.save(nibabel.load(source), paths[-1])
    return measure(own_means, paths, atlas), measure(masker_means, paths, atlas, threads=1), same(1e-5)


def own_bold(path, atlas):
    with eigenbrain.running(jobs=1):
        return eigenbrain.Cohort.read(
            {"id": ["bold"]}, images=path.with_name("{id}.nii.gz"), atlas=atlas
        ).data[0]


def masker_bold(path, atlas):
    return np.corrcoef(peers.masker_signals([path], atlas)[0].T)


def bold(frames, data, scratch):
    atlas = nibabel.load(atlas_path := data / "atlases/aal116/ROI_MNI_V4.nii")
    inside, volumes = np.asarray(atlas.dataobj) > 0, np.zeros((*atlas.shape, frames), np.float32, order="F")
    volumes[inside] = np.random.default_rng(0).normal(1000, 50, (inside.sum(), frames))
    nibabel.save(nibabel.Nifti1Image(volumes, atlas.affine), path := scratch / "bold.nii.gz")
    return (
        measure(own_bold, path, atlas_path, rounds=1),
        measure(masker_bold, path, atlas_path, threads=1, rounds=1),
        same(1e-4),
    )


def own_command(data, scratch, *extra):
    folder, out = data / "fmri_autism", tempfile.mkdtemp(dir=scratch)
    words = [
        folder / "participants.tsv",
        "--timeseries",
        folder / "timeseries/{id}.npy",
        "--label",
        "diagnosis",
    ]
    words += ["--positive", "autism", "--model", "auto", "--cv", "column:fold", "--out", out, *extra]
    subprocess.run([sys.executable, "-m", "eigenbrain", "evaluate", *words], check=True, capture_output=True)
    return json.loads(Path(out, "metrics.json").read_text())["models"]["auto"]["auc"]


def tangent_pipeline(data):
    sheet = pd.read_csv(data / "fmri_autism/participants.tsv", sep="\t", dtype={"participant_id": str})
    series, labels = autism_series(sheet.participant_id, data), (sheet.diagnosis == "autism").to_numpy()
    folds = [(np.flatnonzero(sheet.fold != k), np.flatnonzero(sheet.fold == k)) for k in sheet.fold.unique()]
    fit = partial(peers.fold_probabilities, peers.nilearn_logistic("tangent"), series, labels)
    found = Parallel(-1)(delayed(fit)(*fold) for fold in folds)
    return np.mean([roc_auc_score(labels[test], p[:, 1]) for (_, test), p in zip(folds, found)])


@cache
def measured_tangent(data):
    return measure(tangent_pipeline, data, rounds=0)


def autism(extra, data, scratch):
    return measure(own_command, data, scratch, *extra, rounds=0), measured_tangent(data), side_by_side("AUC")


def own_proteins(cohort):
    return eigenbrain.evaluate(cohort, models="auto", cv="1x10").headline_metrics["accuracy"]


def grakel_proteins(cohort, folds):
    gram, labels = peers.weisfeiler_lehman_kernel(cohort.data), cohort.column("label")
    found = Parallel(-1)(delayed(peers.svm_predictions)(gram, labels, f.train, f.test) for f in folds)
    return np.mean([np.mean(p == labels[fold.test]) for fold, p in zip(folds, found)])


def proteins(data, scratch):
    cohort, _ = load("PROTEINS", data)
    folds = eigenbrain.evaluate(cohort, models="logistic", cv="1x10").study.runs["main"].folds.folds
    return (
        measure(own_proteins, cohort, rounds=1),
        measure(grakel_proteins, cohort, folds, rounds=1),
        side_by_side("accuracy"),
    )


JOBS = {
    "kernel": [
        *(
            (f"Entropy kernel, {n} regions, one core", "NumPy `eigvalsh`", partial(kernel, n))
            for n in KERNEL_SUBJECTS
        ),
        ("Entropy kernel, 116 regions, two cores", "our one core", two_cores),
    ],
    "glrt": [
        ("`glrt-published`, leave-one-out: scores", "NumPy loop", partial(glrt, glrt_scores)),
        (
            "The same, with calibration and intervals",
            "that loop, scores only",
            partial(glrt, glrt_evaluation),
        ),
    ],
    "images": [
        ("Five statistics from 36 .nii.gz scans", "`NiftiLabelsMasker`, mean only", scans),
        *(
            (f"Series from simulated BOLD, {n} frames", "`NiftiLabelsMasker`", partial(bold, n))
            for n in (100, 300)
        ),
    ],
    "autism": [
        ("`evaluate --model auto`, autism, with report", "nilearn tangent + logistic", partial(autism, [])),
        (
            "The same with 1,000 permutations",
            "that peer's single run",
            partial(autism, ["--permutations", "1000"]),
        ),
    ],
    "proteins": [("`auto` on PROTEINS, 10 folds", "GraKeL Weisfeiler-Lehman + SVM", proteins)],
}


def main():
    names, data = arguments(__doc__, JOBS)
    print(hardware())
    print_header("Job", "Peer", "Ours (s)", "Peer (s)", "Ratio", "Peak MB, ours / peer", "Results")
    for title, peer, job in (row for name in names for row in JOBS[name]):
        with tempfile.TemporaryDirectory() as scratch:
            ours, theirs, compare = job(data, Path(scratch))
        times = (f"{ours.seconds:.3g}", f"{theirs.seconds:.3g}", f"{theirs.seconds / ours.seconds:.1f}x")
        print_row(
            title, peer, *times, f"{ours.megabytes} / {theirs.megabytes}", compare(ours.result, theirs.result)
        )


if __name__ == "__main__":
    main()
