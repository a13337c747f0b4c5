"""Every model beside the usual pipelines, on the same folds of the public cohorts."""

import argparse
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from accuracy_tasks import STAGES, TASKS
from common import DATA, print_header, print_row
from sklearn.metrics import cohen_kappa_score, make_scorer, roc_auc_score
from sklearn.model_selection import cross_val_score

from eigenbrain import Cohort, evaluate, make_model


def correlation(observed, predicted):
    """Pearson's r. A constant prediction has none, and scores 0."""
    if np.ptp(predicted) == 0:
        return 0.0
    return np.corrcoef(observed, predicted)[0, 1]


def fold_figure(rows, measure):
    """From one fold's rows of ``predictions``."""
    if measure == "r":
        return correlation(rows.observed, rows.predicted)
    if measure == "accuracy":
        return np.mean(rows.label == rows.predicted)
    if measure == "kappa":
        return cohen_kappa_score(rows.label, rows.predicted, weights="quadratic")
    classes = rows.label.unique()
    return np.mean([roc_auc_score(rows.label == name, rows[f"probability_{name}"]) for name in classes])


def by_fold(predictions):
    return [rows for _, rows in predictions.groupby(["repeat", "fold"])]


def fold_figures(predictions, measure):
    return np.array([fold_figure(rows, measure) for rows in by_fold(predictions)])


def splits_of(predictions, cohort):
    """The (training, test) rows of the cohort that an evaluation used."""
    rows_of = pd.Index(cohort.ids).get_indexer
    everyone = rows_of(predictions.participant_id.unique())
    tests = [rows_of(rows.participant_id) for rows in by_fold(predictions)]
    return [(np.setdiff1d(everyone, test), test) for test in tests]


def outcome_of(task, cohort):
    if "target" in task.options:
        return cohort.column(task.options["target"]).astype(float)
    labels = cohort.column(task.options["label"])
    if "positive" in task.options:
        return labels == task.options["positive"]
    return labels


def pipeline_figures(pipeline, X, y, splits, measure):
    """A scikit-learn pipeline's figure on each split."""
    scorings = {"AUC": "roc_auc", "accuracy": "accuracy", "r": make_scorer(correlation)}
    scoring = scorings[measure]
    if measure == "AUC" and len(np.unique(y)) > 2:
        scoring = "roc_auc_ovr"
    return cross_val_score(pipeline, X, y, cv=splits, scoring=scoring, error_score="raise", n_jobs=-1)


def paired(ours, theirs, splits):
    """The mean difference with Nadeau and Bengio's corrected standard error."""
    gaps = ours - theirs
    tested_to_trained = np.mean([len(test) / len(train) for train, test in splits])
    error = np.sqrt((1 / len(gaps) + tested_to_trained) * gaps.var(ddof=1))
    return f"{gaps.mean():+.3f} ± {error:.3f}"


def run_model(task, cohort, name, settings):
    """The figure on each split, the splits, and how often a subject's range holds its observed number."""
    if task.splitter is not None:
        y = outcome_of(task, cohort)
        splits = list(task.splitter.split(y, y))
        [measured] = cohort.inputs.values()
        model = make_model(name, measured.description.kind, settings)
        return pipeline_figures(model, measured, y, splits, task.measure), splits, ""
    table = evaluate(cohort, models=name, settings={name: settings}, **task.options).predictions
    coverage = ""
    if "target" in task.options:
        coverage = f"{table.observed.between(table.lower, table.upper).mean():.1%}"
    return fold_figures(table, task.measure), splits_of(table, cohort), coverage


def run_peers(task, cohort, splits, options):
    """Print each peer's row, and return the best one's figures."""
    if options.no_peers:
        return None
    remembered = joblib.Memory(options.cache, verbose=0).cache(pipeline_figures)
    results = []
    for title, (pipeline, X) in task.peers(cohort, options.data).items():
        results.append(remembered(pipeline, X, outcome_of(task, cohort), splits, task.measure))
        print_row(task.title, f"peer: {title}", f"{task.measure} {results[-1].mean():.3f}", "", "")
    return max(results, key=np.mean, default=None)


def run_task(task, options):
    cohort = task.read(options.data)
    best_peer = None
    for model in ["auto", *task.models]:
        name, settings = (model, {}) if isinstance(model, str) else model
        if name != "auto" and options.models and name not in options.models.split(","):
            continue
        figures, splits, coverage = run_model(task, cohort, name, settings)
        if name == "auto":
            best_peer = run_peers(task, cohort, splits, options)
        gap = "" if best_peer is None else paired(figures, best_peer, splits)
        title = ", ".join([f"`{name}`", *(f"{key}={value}" for key, value in settings.items())])
        print_row(task.title, title, f"{task.measure} {figures.mean():.3f}", gap, coverage)


def run_stages(title, read, column, n_stages, *, data):
    """``auto`` with the stages' order, against the same without it."""
    cohort = read(data)
    names = [f"stage {number}" for number in range(1, n_stages + 1)]
    stages = pd.qcut(cohort.column(column).astype(float), n_stages, labels=names).astype(str)
    staged = Cohort.from_arrays(cohort.data, {"stage": stages})
    unordered = evaluate(staged, "stage", models="auto").predictions
    ordered = evaluate(staged, "stage", order=names, models="auto").predictions
    assert ordered.fold.equals(unordered.fold)
    plain_kappas = fold_figures(unordered, "kappa")
    kappas = fold_figures(ordered, "kappa")
    gap = paired(kappas, plain_kappas, splits_of(ordered, staged))
    print_row(title, "peer: `auto` without the order", f"kappa {plain_kappas.mean():.3f}", "", "")
    print_row(title, "`auto`", f"kappa {kappas.mean():.3f}", gap, "")


def main():
    names = [*TASKS, *STAGES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help=f"Run only these: {', '.join(names)}.")
    parser.add_argument("--data", type=Path, default=DATA, help="The folder of the public cohorts.")
    parser.add_argument("--models", metavar="A,B", help="Of our models, run only auto and these.")
    parser.add_argument("--no-peers", action="store_true", help="Run only our models.")
    parser.add_argument("--cache", type=Path, help="A folder that keeps the peers' figures for later runs.")
    options = parser.parse_args()
    if unknown := set(options.only) - set(names):
        parser.error(f"There is no {', '.join(unknown)}.")
    print_header("Task", "Model", "Mean over folds", "Minus the best peer", "95% ranges cover")
    for name in options.only or names:
        if name in STAGES:
            run_stages(*STAGES[name], data=options.data)
        else:
            run_task(TASKS[name], options)


if __name__ == "__main__":
    main()
