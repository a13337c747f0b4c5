"""Both pages and the pattern, for every kind of outcome and input."""

import re

import numpy as np
import pytest
from bs4 import BeautifulSoup
from helpers import read_tsv, simulated
from sklearn.model_selection import ShuffleSplit

from eigenbrain import Cohort, evaluate, predict, train
from eigenbrain.report import figures
from eigenbrain.report.methods import methods_paragraphs
from eigenbrain.report.references import references_in

N_SUBJECTS = 36
#: Not in the order of the alphabet.
STAGES = ("none", "mild", "heavy")
OUTCOMES = {
    "classes": {"label": "group", "positive": "ill"},
    "three": {"label": "stage"},
    "ordered": {"label": "stage", "order": STAGES},
    "number": {"target": "score"},
}
FIGURES = {
    "classes": {"roc", "confusion", "calibration"},
    "three": {"roc", "confusion", "calibration"},
    "ordered": {"roc", "confusion", "calibration", "stages"},
    "number": {"predicted", "errors"},
}


def staged_cohort(*kinds):
    """With two inputs, the first six subjects lack the second."""
    data = {kind: simulated(kind, N_SUBJECTS, classes=STAGES)[0] for kind in kinds}
    if len(kinds) > 1:
        data[kinds[1]][:6] = np.nan
    stage = np.arange(N_SUBJECTS) % 3
    generator = np.random.default_rng(0)
    columns = {
        "stage": np.take(STAGES, stage),
        "group": np.where(stage == 2, "ill", "well"),
        "score": 10 * stage + generator.normal(size=N_SUBJECTS),
        "age": generator.normal(60, 5, N_SUBJECTS) + 4 * stage,
        "sex": generator.choice(["F", "M"], N_SUBJECTS),
    }
    return Cohort.from_arrays(data, columns)


def methods_paragraph(result):
    return " ".join(methods_paragraphs(result))


def page_of(folder):
    return BeautifulSoup((folder / "report.html").read_bytes(), "html.parser")


def table_under(page, first_heading):
    table = page.find("th", string=first_heading).find_parent("table")
    return [[cell.get_text(" ") for cell in row.find_all(["th", "td"])] for row in table.find_all("tr")]


@pytest.mark.parametrize(
    ("kind", "outcome"),
    [
        ("regional", "three"),
        ("regional", "ordered"),
        ("regional", "number"),
        ("connectomes", "ordered"),
        ("connectomes", "number"),
        ("graphs", "classes"),
    ],
)
def test_each_outcome_gets_its_own_figures(kind, outcome, tmp_path):
    cohort = staged_cohort(kind)
    evaluate(cohort, **OUTCOMES[outcome], models="auto", cv="1x3", permutations=2, out=tmp_path / "e")
    drawn = {path.stem for path in (tmp_path / "e/figures").iterdir()}
    assert drawn & set().union(*FIGURES.values()) == FIGURES[outcome]
    assert {"models", "pattern", "permutations"} < drawn
    assert len(page_of(tmp_path / "e").find_all("img")) == len(drawn)

    prediction = predict(train(cohort, **OUTCOMES[outcome]), cohort, out=tmp_path / "p")
    assert len(table_under(page_of(tmp_path / "p"), "Subject")) == 1 + N_SUBJECTS
    assert sum(map(bool, prediction.reasons)) > 0.8 * N_SUBJECTS


@pytest.mark.parametrize("outcome", ["classes", "ordered", "number"])
def test_several_inputs_are_shown_one_by_one(outcome, tmp_path):
    cohort = staged_cohort("regional", "connectomes")
    options = OUTCOMES[outcome] | {"with_": "age,sex"}
    result = evaluate(cohort, **options, models="auto", cv="1x3", out=tmp_path / "e")
    rows = table_under(page_of(tmp_path / "e"), "Holds")
    assert [(row[0], row[2]) for row in rows[1:]] == [
        ("regional", "36"),
        ("connectomes", "30"),
        ("with", "36"),
    ]
    assert rows[1][3].startswith(f"{result.headline_metrics['inputs']['regional']['alone']:.3f}")
    assert read_tsv(tmp_path / "e/pattern.tsv").input.value_counts().to_dict() == {
        "regional": 12 * 2,
        "connectomes": 12 * 11 // 2,
    }
    assert '"connectomes" was present in 30 of 36 scans' in methods_paragraph(result)

    predict(train(cohort, **options), cohort, out=tmp_path / "p")
    header, *subjects = table_under(page_of(tmp_path / "p"), "Subject")
    assert [row[header.index("Lacks")] for row in subjects] == ["connectomes"] * 6 + [""] * 30


@pytest.mark.parametrize("outcome", ["classes", "number"])
def test_a_headline_without_imaging_has_no_pattern(outcome, tmp_path):
    cohort = staged_cohort("regional")
    options = OUTCOMES[outcome] | {"covariates": "age,sex"}
    result = evaluate(cohort, **options, models="covariates", cv="1x3", out=tmp_path / "e")
    assert result.pattern is None
    assert "reads no imaging" in page_of(tmp_path / "e").text
    assert "Haufe" not in page_of(tmp_path / "e").text

    prediction = predict(train(cohort, **options, model="covariates"), cohort, out=tmp_path / "p")
    assert {name for reasons in prediction.reasons for name, _ in reasons} <= {"age", "sex = F", "sex = M"}


def test_stages_keep_their_order(tmp_path):
    result = evaluate(staged_cohort("regional"), **OUTCOMES["ordered"], models="auto", cv="1x3", out=tmp_path)
    page = page_of(tmp_path)
    assert table_under(page, STAGES[0])[0][1:] == list(STAGES)
    pairs = [row[0] for row in table_under(page, "AUC between")[1:]]
    assert pairs == ["none vs mild", "none vs heavy", "mild vs heavy"]
    for plot in (figures.plot_confusion, figures.plot_stages):
        assert [label.get_text() for label in plot(result).axes[0].get_xticklabels()] == list(STAGES)
    curves, names = figures.plot_roc(result).axes[0].get_legend_handles_labels()
    assert [name.partition(":")[0] for name in names] == list(STAGES)
    brightness = [sum(curve.get_color()[:3]) for curve in curves]
    assert brightness == sorted(brightness, reverse=True)


def test_the_scatter_shows_the_predictions_of_the_table():
    result = evaluate(staged_cohort("regional"), target="score", models="auto", cv="2x3")
    first = result.predictions.query("repeat == 0")
    axes = figures.plot_predicted(result).axes[0]
    points = np.vstack([line.get_xydata() for line in axes.lines[:2]])
    assert sorted(map(tuple, points)) == sorted(zip(first.observed, first.predicted))
    ranges = np.array(axes.collections[0].get_segments())[..., 1]
    np.testing.assert_allclose(ranges, first[["lower", "upper"]])


def test_methods_claim_only_what_was_done():
    cohort = staged_cohort("connectomes")
    plain = methods_paragraph(evaluate(cohort, "stage", models="auto", cv="1x3"))
    assert "12 regions was supplied as" in plain
    assert not [
        word for word in ("regressed", "ComBat", "permutations", "atlas", "censored") if word in plain
    ]
    assert [reference[:5] for reference in references_in(plain)] == ["Haufe"]

    adjusted = evaluate(cohort, "stage", models="auto", covariates="age", regress=True, cv="1x3")
    assert "regressed on age" in methods_paragraph(adjusted)


@pytest.mark.parametrize(("model", "author"), [("entropy-kernel-published", "Wang J")])
def test_a_published_method_is_cited(model, author):
    result = evaluate(staged_cohort("connectomes"), "stage", models=model, cv="1x3")
    assert any(reference.startswith(author) for reference in references_in(methods_paragraph(result)))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "each training set's mix"),
        ({"settings": {"auto": {"priors": "equal"}}}, "equally common"),
        ({"settings": {"auto": {"priors": [1, 9]}}}, "10% ill, 90% well"),
        ({"prevalence": 0.05}, "5% ill"),
    ],
)
def test_methods_give_the_priors_that_were_used(options, words):
    result = evaluate(staged_cohort("regional"), **OUTCOMES["classes"], models="auto", cv="1x3", **options)
    text = methods_paragraph(result)
    assert words in text
    assert ("training set's mix" in text) == (not options)
    assert "beforehand" not in text


def test_subgroups_use_and_learning_curve_reach_the_page(tmp_path):
    options = OUTCOMES["classes"] | {"covariates": "age", "prevalence": 0.1, "learning_curve": True}
    result = evaluate(staged_cohort("regional"), **options, models="auto", cv="1x4", out=tmp_path)
    page = page_of(tmp_path)
    metrics = result.headline_metrics
    header, *groups = table_under(page, "Group")
    [(younger, of_younger), _] = metrics["subgroups"]["age"].items()
    assert [row[0] for row in groups][::2] == [f"age: {younger}", "Sex: F"]
    assert groups[0][header.index("Specificity")].startswith(f"{of_younger['specificity']:.3f}")
    assert table_under(page, "Meaning")[1][1].startswith(f"{metrics['ppv']:.3f}")
    assert "Vickers AJ" in page.text
    benefit = figures.plot_decision_curve(result).axes[0].lines[0].get_ydata()
    assert list(benefit) == metrics["decision_curve"]["net_benefit"]
    learnt = figures.plot_learning_curve(result).axes[0].lines[0].get_ydata()
    assert learnt[-1] == metrics["auc"]


@pytest.mark.parametrize("outcome", ["classes", "ordered", "number"])
@pytest.mark.parametrize(
    "cv", ["loo", ShuffleSplit(2, test_size=0.4, random_state=0)], ids=["loo", "partial"]
)
def test_any_splits_can_be_drawn(outcome, cv):
    result = evaluate(staged_cohort("regional"), **OUTCOMES[outcome], models="auto", cv=cv, covariates="sex")
    files = figures.report_files(result)
    assert f"cv={cv!r}"[:15] in result.metrics["command"]
    assert {f"figures/{name}.svg" for name in FIGURES[outcome]} < set(files)
    assert not re.search(rb"\bnan\b", re.sub(rb"data:[^\"]*", b"", b"".join(files.values())))


def test_merged_classes_are_counted_as_merged(tmp_path):
    options = {"classes": "none,mild+heavy", "positive": "mild+heavy"}
    evaluate(staged_cohort("regional"), "stage", **options, models="auto", cv="1x3", out=tmp_path)
    header, scans, *_ = table_under(page_of(tmp_path), "none")
    assert dict(zip(header[1:], scans[1:])) == {"none": "12", "mild+heavy": "24"}
