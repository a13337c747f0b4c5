"""How often 95% intervals cover the truth, and how often p < 0.05 under the null, in simulation at n = 100.

The truth is the procedure's mean figure on fresh subjects, over many training sets of the folds' size.
"""

import numpy as np
from common import arguments, print_header, print_row
from joblib import Parallel, delayed
from sklearn import metrics as peer

from eigenbrain import Cohort, evaluate, make_model
from eigenbrain.simulate import simulate_connectomes, simulate_regional

STUDIES, TRAINING_SETS, NULL_STUDIES = 200, 100, 400
#: The kind of input, the size of the effect, and the share of patients.
SCENARIOS = {
    "connectomes, no effect": ("connectomes", 0, 0.5),
    "connectomes, weak": ("connectomes", 0.6, 0.5),
    "connectomes, strong": ("connectomes", 1.8, 0.5),
    "regional, moderate": ("regional", 1.0, 0.5),
    "regional, 25% patients": ("regional", 1.0, 0.25),
}
MODELS = ("auto", "svm")
FIGURES = ("auc", "balanced_accuracy", "accuracy", "sensitivity", "specificity", "f1", "brier")


def draw(scenario, subjects, seed):
    kind, effect, share = scenario
    options = {"subjects": 2 * subjects, "regions": 12, "effect": effect, "seed": seed}
    made = simulate_regional(features=1, **options) if kind == "regional" else simulate_connectomes(**options)
    patients = round(share * subjects)
    rows = np.r_[np.arange(patients) * 2 + 1, np.arange(subjects - patients) * 2]
    return made.data[rows], (made.labels[rows] == "patient").astype(int)


def on_fresh_subjects(scenario, seed):
    (X, y), (new, labels), figures = draw(scenario, 80, 10_000 + seed), draw(scenario, 400, 20_000 + seed), []
    for name in MODELS:
        risks = make_model(name, scenario[0]).fit(X, y).predict_proba(new)[:, 1]
        called = risks > 0.5
        figures.append(
            np.array(
                [
                    peer.roc_auc_score(labels, risks),
                    peer.balanced_accuracy_score(labels, called),
                    peer.accuracy_score(labels, called),
                    called[labels == 1].mean(),
                    1 - called[labels == 0].mean(),
                    peer.f1_score(labels, called),
                    peer.brier_score_loss(labels, risks),
                ]
            )
        )
    return [*figures[0], *(figures[0] - figures[1])[:2]]


def study(scenario, seed, **options):
    X, y = draw(scenario, 100, seed)
    return evaluate(Cohort.from_arrays(X, {"y": y}), "y", positive=1, seed=seed, jobs=1, **options).metrics


def intervals(scenario, seed):
    metrics = study(scenario, seed, models=MODELS)
    own, [gaps] = metrics["models"]["auto"]["intervals"], metrics["comparisons"]
    return [*(own[name] for name in FIGURES), *(gaps[name]["interval"] for name in FIGURES[:2])]


def p_value(seed):
    metrics = study(SCENARIOS["connectomes, no effect"], seed, models="auto", cv="1x5", permutations=59)
    return metrics["models"]["auto"]["p_value"]


def main():
    names, _ = arguments(__doc__, [*SCENARIOS, "null"])
    titles = ("AUC", "Bal. acc.", "Acc.", "Sens.", "Spec.", "F1", "Brier", "Paired AUC", "Paired bal. acc.")
    print_header(f"Coverage in {STUDIES} simulated studies", "True AUC", *titles)
    for name in (name for name in names if name in SCENARIOS):
        truth = np.mean(
            Parallel(-1)(delayed(on_fresh_subjects)(SCENARIOS[name], s) for s in range(TRAINING_SETS)), 0
        )
        low, high = np.moveaxis(
            Parallel(-1)(delayed(intervals)(SCENARIOS[name], s) for s in range(STUDIES)), 2, 0
        )
        print_row(
            name, f"{truth[0]:.2f}", *(f"{share:.0%}" for share in ((low <= truth) & (truth <= high)).mean(0))
        )
    if "null" in names:
        p_values = np.array(Parallel(-1)(delayed(p_value)(seed) for seed in range(NULL_STUDIES)))
        print(
            f"\np <= 0.05 in {(p_values <= 0.05).mean():.1%} "
            f"of {NULL_STUDIES} simulated studies without an effect."
        )


if __name__ == "__main__":
    main()
