"""The numbers behind the pictures, against plain references and planted effects."""

import numpy as np
import pandas as pd
import pytest
from helpers import simulated, simulated_cohort
from scipy.stats import norm, spearmanr
from sklearn.metrics import roc_curve as plain_roc

from eigenbrain import Cohort, evaluate
from eigenbrain.report import figures
from eigenbrain.simulate import simulate_regional
from eigenbrain.study.metrics.held_out import HeldOut
from eigenbrain.study.pictures.motion import partial_rank_correlation
from eigenbrain.study.pictures.roc import FALSE_RATES, roc_band, roc_curve

QUICK = {"models": "auto", "cv": "1x3", "jobs": 1}


def fixed_model(scores, labels, generator):
    """One set of scores, with bootstrap weights."""
    both = np.column_stack([-scores, scores])[None]
    samples = generator.multinomial(len(labels), np.full(len(labels), 1 / len(labels)), 200).T
    return HeldOut(
        scores=both,
        estimates=both,
        guesses=both[..., 1:] > 0,
        observed=labels,
        groups=np.zeros((1, len(labels)), dtype=int),
        weights=np.column_stack([np.ones(len(labels)), samples]),
        n_folds=1,
    )


def test_the_roc_curve_is_scikit_learns_even_with_ties():
    generator = np.random.default_rng(0)
    labels = np.arange(74) % 2
    scores = generator.normal(labels).round()
    expected = np.interp(FALSE_RATES, *plain_roc(labels, scores)[:2])
    np.testing.assert_allclose(roc_curve(fixed_model(scores, labels, generator), 1), expected)


def test_the_roc_band_covers_the_true_curve():
    generator = np.random.default_rng(0)
    labels = np.arange(120) % 2
    truth = norm.cdf(1 + norm.ppf(FALSE_RATES))
    bands = np.array(
        [roc_band(fixed_model(generator.normal(labels), labels, generator), 1) for _ in range(40)]
    )
    is_covered = (bands[..., 0] <= truth) & (truth <= bands[..., 1])
    assert is_covered[:, 5:80].mean() > 0.92
    assert np.ptp(bands[:, 30], axis=1).mean() < 0.4


def test_the_roc_figure_has_the_area_and_the_point_of_the_table():
    result = evaluate(simulated_cohort(subjects=60, effect=1), "group", positive="patient", **QUICK)
    metrics = result.headline_metrics
    _, curve, point = figures.plot_roc(result).axes[0].lines
    assert np.trapezoid(curve.get_ydata(), curve.get_xdata()) == pytest.approx(metrics["auc"], abs=0.01)
    assert point.get_xydata().tolist() == [[1 - metrics["specificity"], metrics["sensitivity"]]]


def test_confusion_counts_are_whole_and_add_up_to_each_class():
    cohort = simulated_cohort(subjects=41, effect=0.7)
    result = evaluate(cohort, "group", positive="patient", **QUICK | {"cv": "4x3"})
    counts = [
        int(text.get_text().rpartition("n = ")[2]) for text in figures.plot_confusion(result).axes[0].texts
    ]
    assert np.reshape(counts, (2, 2)).sum(1).tolist() == [21, 20]


@pytest.mark.parametrize(("effect", "lowest", "highest"), [(0, 0.93, 1.07), (3, 0, 0.9)])
def test_subjects_fit_their_own_graph_better_only_if_classes_differ(effect, lowest, highest):
    cohort = simulate_regional(300, effect=effect)
    result = evaluate(
        Cohort.from_arrays(cohort.data, {"group": cohort.labels}), "group", positive="patient", **QUICK
    )
    medians = np.exp(result.class_graphs.log_ratios[..., 1].mean(1))
    assert ((lowest < medians) & (medians < highest)).all()


def test_partial_correlation_is_spearmans_and_ignores_what_is_held_fixed():
    generator = np.random.default_rng(0)
    group = np.arange(2000) % 2
    first, second = generator.normal(2 * group, size=(2, 2000))
    alone = partial_rank_correlation(first, second, np.zeros(2000))
    assert alone == pytest.approx(spearmanr(first, second).statistic)
    assert alone > 0.4
    assert abs(partial_rank_correlation(first, second, group)) < 0.07


@pytest.mark.parametrize(
    ("heading", "is_drawn"), [("meanFD", True), ("head_motion", True), ("emotion", False)]
)
def test_a_covariate_is_drawn_as_motion_if_it_is_named_so(heading, is_drawn):
    values = np.random.default_rng(0).lognormal(-2, 0.3, 30)
    cohort = simulated_cohort(**{heading: values})
    figure = figures.plot_motion(evaluate(cohort, "group", positive="patient", covariates=heading, **QUICK))
    assert (figure is not None) == is_drawn
    if is_drawn:
        drawn = np.concatenate([line.get_xdata() for line in figure.axes[1].lines])
        np.testing.assert_allclose(np.sort(drawn), np.sort(values))


def test_the_pattern_does_not_depend_on_a_features_units():
    values, labels = simulated("regional", subjects=60)
    values[..., 1] *= 1e4
    cohort = Cohort.from_arrays(values, {"group": labels}, features=["thickness", "volume"])
    strongest = evaluate(cohort, "group", positive="patient", **QUICK).pattern.head(2)
    assert set(strongest.region) == {"region 1", "region 2"}
    assert set(strongest.feature) == {"thickness"}


def test_pet_shows_the_temporoparietal_loss_in_regions_and_voxels(data):
    folder = data / "pet_alzheimer"
    atlas = data / "atlases/aal116/ROI_MNI_V4.nii"
    cohort = Cohort.read(folder / "participants.csv", images=folder / "scans_4mm/{id}.nii.gz", atlas=atlas)
    result = evaluate(cohort, "Group", positive="AD", **QUICK)
    strongest = result.pattern.head(10)
    assert strongest.region.str.match("Angular|Parietal|Temporal|Precuneus|SupraMarginal").all()
    assert (strongest.standardised < 0).all()
    [pattern] = result.explanation.patterns.values()
    side, back, height = cohort.description.grid.points[np.abs(pattern.voxels[0]).argmax()]
    assert (abs(side) > 30, back < -40, height > 15) == (True, True, True)
    assert figures.plot_registration(result) is not None


def test_thickness_is_among_the_drivers_of_schizophrenia(data, tmp_path):
    path = tmp_path / "table.csv"
    pd.read_csv(data / "mri_schizophrenia/Chapter_19_data.csv").query("ID != 'c268'").to_csv(
        path, index=False
    )
    result = evaluate(Cohort.read(path, regional=path), "Diagnosis", positive="sz", **QUICK)
    assert "thickness" in set(result.pattern.head(5).feature)
