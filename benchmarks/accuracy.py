"""Every model beside the usual pipelines, on the same 5x5 folds of the public cohorts."""

import numpy as np
import peers
from common import COHORTS, arguments, autism_series, load, print_header, print_row
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

from eigenbrain import evaluate, running

VON_NEUMANN = {"entropy": "von-neumann"}
ENTROPY_ROWS = [
    ("entropy-kernel", {}),
    ("entropy-kernel", VON_NEUMANN),
    ("entropy-kernel-published", {}),
    ("entropy-kernel-published", VON_NEUMANN),
]
BASELINES = [(name, {}) for name in ("logistic", "svm", "chebnet", "gcn")]
ROWS = {
    "regional": [("glrt", {}), ("glrt-published", {}), *BASELINES],
    "connectomes": [*ENTROPY_ROWS, ("tangent", {}), *BASELINES],
    "graphs": [*ENTROPY_ROWS, *BASELINES],
}


def fold_figure(labels, probabilities, kind):
    """Accuracy for graph collections, as is usual there; otherwise AUC."""
    if kind == "graphs":
        return np.mean(probabilities.argmax(1) == labels)
    return roc_auc_score(
        labels, probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities, multi_class="ovr"
    )


def own_figures(result):
    run, design = result.study.runs["main"], result.design
    [outcomes] = run.outcomes.values()
    pairs = zip(run.folds.folds, outcomes)
    return np.array(
        [fold_figure(design.labels[f.test], o.probabilities, design.cohort.kind) for f, o in pairs]
    )


def peer_figures(name, result, data):
    """Each peer's figure on each of the result's folds."""
    cohort, labels, folds = result.design.cohort, result.design.labels, result.study.runs["main"].folds.folds
    if cohort.kind == "graphs":
        kernel = peers.weisfeiler_lehman_kernel(cohort.data)
        found = Parallel(-1)(delayed(peers.svm_predictions)(kernel, labels, f.train, f.test) for f in folds)
        return {
            "GraKeL Weisfeiler-Lehman + SVM": np.array(
                [np.mean(p == labels[f.test]) for f, p in zip(folds, found)]
            )
        }
    if cohort.kind == "regional":
        pipelines, items = (
            {"standardise + logistic": peers.standardised_logistic()},
            cohort.data.reshape(len(cohort), -1),
        )
    elif name == "Autism":
        pipelines = {
            f"nilearn {kind} + logistic": peers.nilearn_logistic(kind) for kind in ("correlation", "tangent")
        }
        items = autism_series(cohort.ids, data)
    else:
        pipelines, items = {"pyRiemann tangent + logistic": peers.riemann_logistic()}, cohort.data
    figures = {}
    for title, pipeline in pipelines.items():
        found = Parallel(-1)(
            delayed(peers.fold_probabilities)(pipeline, items, labels, f.train, f.test) for f in folds
        )
        figures[title] = np.array([fold_figure(labels[f.test], p, cohort.kind) for f, p in zip(folds, found)])
    return figures


def paired(ours, theirs):
    """The mean difference with Nadeau and Bengio's corrected standard error."""
    gaps = ours - theirs
    return f"{gaps.mean():+.3f} ± {np.sqrt((1 / len(gaps) + 1 / 4) * gaps.var(ddof=1)):.3f}"


def main():
    names, data = arguments(__doc__, COHORTS)
    print_header("Cohort", "Model", "AUC (accuracy for MUTAG and PROTEINS)", "Minus the best peer")
    for name in names:
        cohort, task = load(name, data)
        with running():
            auto = evaluate(cohort, models="auto", **task)
            others = peer_figures(name, auto, data)
            best = max(others.values(), key=np.mean)
            for title, figures in others.items():
                print_row(name, f"peer: {title}", f"{figures.mean():.3f}", "")
            for model, settings in [("auto", {}), *ROWS[cohort.kind]]:
                result = (
                    auto
                    if model == "auto"
                    else evaluate(cohort, models=model, settings={model: settings}, **task)
                )
                figures = own_figures(result)
                print_row(
                    name,
                    f"`{model}`" + ", von Neumann" * bool(settings),
                    f"{figures.mean():.3f}",
                    paired(figures, best),
                )


if __name__ == "__main__":
    main()
