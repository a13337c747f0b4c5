import re

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from helpers import ROOT, read_tsv, regional_files, save_image, simulated, simulated_cohort

from eigenbrain import Cohort, evaluate, load_model, predict, train
from eigenbrain.report.predictions import (
    accuracy_sentence,
    assumption_sentence,
    model_sentence,
    predictions_table,
    probability_text,
)
from eigenbrain.simulate import simulate_atlas, simulate_scan

ODD_IDS = ["../../up", "<b>x</b>", "a/b", "A/B", "a?b", "CON", "脳", "=1+1", "x" * 300, ".hidden"]


def page(path):
    return BeautifulSoup(path.read_bytes(), "html.parser")


def text_of(path):
    return " ".join(page(path).body.text.split())


def fitted(cohort, **options):
    return train(cohort, "group", positive="patient", jobs=1, **options)


def test_any_id_gets_its_own_safe_page(tmp_path):
    values, _ = simulated("regional", len(ODD_IDS), seed=1)
    new = Cohort.from_arrays(values, {"participant_id": ODD_IDS})
    predict(fitted(simulated_cohort()), new, out=tmp_path / "out")
    links = page(tmp_path / "out/report.html").find_all("a")
    assert [link.text for link in links] == ODD_IDS
    assert len({link["href"].lower() for link in links}) == len(ODD_IDS)
    assert {path.parent for path in tmp_path.rglob("*.html")} == {tmp_path / "out", tmp_path / "out/subjects"}
    for link in links:
        assert re.fullmatch(r"subjects/\w[\w.-]{0,90}\.html", link["href"], re.ASCII)
        shown = page(tmp_path / "out" / link["href"])
        assert shown.h1.text == link.text
        assert not shown.find_all(["b", "script"])

    predict(fitted(simulated_cohort()), new.take(np.arange(2)), out=tmp_path / "out")
    assert len(list((tmp_path / "out/subjects").iterdir())) == 2


def test_a_page_agrees_with_the_tables(tmp_path):
    generator = np.random.default_rng(0)
    volume, affine = simulate_atlas(12, voxel_size=8)
    uptake = generator.normal(1, 0.03, (24, 12))
    uptake[1::2, :2] -= 0.3
    for number, levels in enumerate(uptake):
        save_image(tmp_path / f"s{number}.nii", simulate_scan(volume, levels, seed=number), affine)
    sheet = {"participant_id": [f"s{number}" for number in range(24)], "group": ["control", "patient"] * 12}
    atlas = save_image(tmp_path / "atlas.nii", volume, affine)
    cohort = Cohort.read(sheet, images=tmp_path / "{id}.nii", atlas=atlas)
    model = fitted(cohort.take(np.arange(22)))
    prediction = predict(model, cohort.take(np.array([22, 23])), out=tmp_path / "out")

    path = tmp_path / "out/subjects/s23.html"
    text = text_of(path)
    assert f"P(patient): {probability_text(prediction.predictions.probability_patient[1])}" in text
    assert "over 95% of control" in text
    assert "the 11 training subjects of the class control" in text
    assert f"AUC {model.standing.metrics['auc'][0]:.2f}" in text
    assert page(path).img["src"].startswith("data:image/png")
    assert path.stat().st_size < 20_000
    deviations = read_tsv(tmp_path / "out/deviations.tsv").query("participant_id == 's23'")
    strongest = deviations.loc[deviations.z.abs().idxmax()]
    assert strongest.region in ("region 1", "region 2")
    first_row = [cell.text for cell in page(path).find_all("tr")[1].find_all(["th", "td"])]
    assert first_row == [strongest.region, f"{strongest.z:+.1f}", f"{strongest.graph_z:+.1f}"]


@pytest.mark.parametrize(
    ("options", "phrases"),
    [
        ({"target": "score"}, ["95% range", "all 36 training subjects", "MAE"]),
        ({"label": "stage", "order": "a,b,c"}, ["Expected stage", "of the class a"]),
        ({"label": "stage"}, ["Probability of", "name a class with controls="]),
    ],
)
def test_each_outcome_says_what_its_norms_are_of(options, phrases, tmp_path):
    values, stages = simulated("regional", 36, classes=("a", "b", "c"))
    cohort = Cohort.from_arrays(values, {"stage": stages, "score": values[:, 0, 0]})
    predict(train(cohort, jobs=1, **options), cohort.take(np.arange(1)), out=tmp_path)
    assert [phrase for phrase in phrases if phrase not in text_of(tmp_path / "subjects/1.html")] == []


def test_a_model_of_format_1_claims_no_accuracy(tmp_path):
    folder = ROOT / "tests/fixtures/format-1"
    model = load_model(folder / "regional.auto.eigenbrain")
    cohort = Cohort.read(folder / "regional/participants.tsv", regional=folder / "regional/regional.csv")
    predict(model, cohort, out=tmp_path)
    text = text_of(next((tmp_path / "subjects").iterdir()))
    assert "no measure of its accuracy" in text
    assert "holds no norms" in text
    assert not (tmp_path / "deviations.tsv").exists()


def test_the_terminal_shows_flagged_rows_first_and_visits_carry_their_session(run, tmp_path):
    people, _, table = regional_files(tmp_path, subjects=30)
    run(
        "train",
        people,
        "--regional",
        table,
        "--label",
        "group",
        "--positive",
        "patient",
        "--out",
        tmp_path / "m",
    )
    values = pd.read_csv(table)
    values.loc[29, "r3__mean"] = 80
    values["participant_id"] = [f"s{row // 2}" for row in range(30)]
    values.insert(1, "session", ["base", "later"] * 15)
    values.to_csv(tmp_path / "new.csv", index=False)
    values[["participant_id", "session"]].to_csv(tmp_path / "visits.csv", index=False)
    words = [tmp_path / "visits.csv", "--regional", tmp_path / "new.csv", "--person", "participant_id"]
    printed = run("predict", tmp_path / "m", *words, "--out", tmp_path / "out")
    assert "P(patient)" in printed
    assert re.search(r"s\d+ \(session.*", printed)[0].startswith("s14 (session later)")
    assert "extreme value in r3 (mean)" in printed
    for name in ("predictions.tsv", "deviations.tsv"):
        assert read_tsv(tmp_path / "out" / name).session.iloc[[0, -1]].tolist() == ["base", "later"]
    assert "Do not rely on this page" in text_of(tmp_path / "out/subjects/s14_ses-later.html")


def test_the_text_gives_the_priors_that_were_used(tmp_path):
    cohort = simulated_cohort()
    predict(fitted(cohort, settings={"auto": {"priors": (0.9, 0.1)}}), cohort, out=tmp_path)
    text = text_of(tmp_path / "report.html")
    assert "a population of 90% control, 10% patient. That is the model's setting" in text


def test_a_page_says_at_what_prevalence_and_threshold_it_calls(tmp_path):
    cohort = simulated_cohort(subjects=60, effect=1)
    table = predict(
        fitted(cohort, prevalence=0.1, threshold="sensitivity=0.9"), cohort, out=tmp_path
    ).predictions
    text = text_of(tmp_path / "subjects/1.html")
    assert "a population with 10% patient" in text
    assert "training set's mix" not in text
    threshold = float(re.search(r"called patient from a probability of ([\d.]+),", text)[1])
    is_called = table.predicted == "patient"
    assert table.probability_patient[~is_called].max() < 1.01 * threshold < 0.5
    assert table.probability_patient[is_called].min() > 0.99 * threshold


def noise(seed, n_subjects=30):
    values = np.random.default_rng(seed).normal(1, 0.1, (n_subjects, 20, 2))
    return Cohort.from_arrays(values, {"group": ["control", "patient"] * (n_subjects // 2)})


def test_the_accuracy_of_a_small_cohort_is_that_of_a_cross_validation():
    cohort = noise(0)
    model = fitted(cohort)
    result = evaluate(cohort, "group", positive="patient", models="auto", cv="1x5", jobs=1)
    fair = result.metrics["models"]["auto"]
    assert model.standing.metrics["auc"] == pytest.approx((fair["auc"], *fair["intervals"]["auc"]))
    assert "cross-validation" in accuracy_sentence(model)


@pytest.mark.parametrize("n_subjects", [4, 302])
def test_scores_that_tuned_the_model_are_called_so(n_subjects):
    assert "the same scores tuned it" in accuracy_sentence(fitted(noise(0, n_subjects)))


def test_a_stack_names_its_columns_and_its_threshold():
    values, labels = simulated("regional", 40, seed=1)
    cohort = Cohort.from_arrays(values, {"group": labels, "age": np.arange(50, 90)})
    model = fitted(cohort, with_="age", threshold="sensitivity=0.9")
    assert "on the input regional and the sheet's age." in model_sentence(model)
    cut = float(re.search(r"from a probability of ([\d.e-]+),", assumption_sentence(model))[1])
    table = predict(model, cohort).predictions
    assert list(table.predicted == "patient") == list(table.probability_patient > cut)
    without_age = predictions_table(predict(model, Cohort.from_arrays(values)))
    assert without_age.rows[0][without_age.header.index("Lacks")] == "age"
