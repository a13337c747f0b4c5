"""``compare`` on studies whose answer is known."""

import json

import joblib
import nibabel
import numpy as np
import pandas as pd
import pytest
from helpers import read_tsv, regional_files, save_image, simulated
from nilearn.mass_univariate import permuted_ols
from scipy import stats

from eigenbrain import Cohort, InputError
from eigenbrain.api.compare import compare

GROUPS = np.array(["control", "patient"])


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def two_groups(values, is_patient, options=None, **columns):
    cohort = Cohort.from_arrays(values, {"group": GROUPS[np.asarray(is_patient, dtype=int)]} | columns)
    return compare(
        cohort, "group", **{"positive": "patient", "permutations": 199, "jobs": 1} | (options or {})
    )


def matrices(edges, size):
    upper = np.zeros((len(edges), size, size))
    upper[:, *np.triu_indices(size, 1)] = edges
    return upper + upper.mT + np.eye(size)


@pytest.mark.parametrize(("positive", "sign"), [("patient", 1), ("control", -1)])
def test_two_groups_are_a_t_test_whose_sign_follows_the_positive_class(positive, sign):
    is_patient = np.arange(40) < 15
    values = noise(40, 8) + 2 * np.outer(is_patient, np.arange(8) == 0)
    table = two_groups(values, is_patient, {"positive": positive}).statistics
    expected = stats.ttest_ind(values[is_patient], values[~is_patient])
    assert list(table)[:9] == "input region other_region feature effect t p p_fdr p_fwe".split()  # noqa: SIM905
    assert table.t.tolist() == pytest.approx(sign * expected.statistic)
    assert table.p.tolist() == pytest.approx(expected.pvalue)
    assert table.p_fdr.tolist() == pytest.approx(stats.false_discovery_control(expected.pvalue))
    assert table.effect.tolist() == pytest.approx(table.t * np.sqrt(1 / 15 + 1 / 25))
    assert table.t.tolist() == pytest.approx(table.estimate / table.standard_error)
    assert (table.p_fwe <= 0.05).tolist() == [True] + [False] * 7


def test_t_and_family_wise_p_are_those_of_nilearn():
    is_patient = np.arange(60) % 2
    age = 60 + 5 * is_patient + 8 * noise(60, seed=1)
    values = noise(60, 30) + age[:, None] / 8 + np.outer(is_patient, np.linspace(0, 1, 30))
    table = two_groups(values, is_patient, {"covariates": "age", "permutations": 4000}, age=age).statistics
    theirs = permuted_ols(
        1.0 * is_patient, values, age[:, None], n_perm=4000, random_state=0, output_type="dict"
    )
    assert table.t.tolist() == pytest.approx(theirs["t"][0])
    assert table.p_fwe.tolist() == pytest.approx(10 ** -theirs["logp_max_t"][0], abs=0.04)


def test_several_groups_stages_and_scores():
    stages = np.arange(45) % 3
    values = noise(45, 6) + np.outer(stages, np.arange(6) == 0)
    cohort = Cohort.from_arrays(
        values, {"stage": np.array(["b", "c", "a"])[stages], "score": 30 - 2 * stages}
    )
    several = compare(cohort, "stage", permutations=0).statistics
    assert several.F.tolist() == pytest.approx(stats.f_oneway(*(values[stages == k] for k in range(3)))[0])
    assert several.c_less_a.tolist() == pytest.approx(
        values[stages == 1].mean(0) - values[stages == 2].mean(0)
    )
    assert (several.highest[0], several.lowest[0]) == ("a", "b")
    assert several.t.isna().all() and several.p_fwe.isna().all()
    expected = stats.pearsonr(values, stages[:, None])
    ordered = compare(cohort, "stage", order="b,c,a", permutations=0).statistics
    assert ordered.effect.tolist() == pytest.approx(expected.statistic)
    assert ordered.effect_lower.tolist() == pytest.approx(expected.confidence_interval().low, abs=0.01)
    scored = compare(cohort, target="score", permutations=0).statistics
    assert scored.effect.tolist() == pytest.approx(-expected.statistic)
    assert scored.p.tolist() == pytest.approx(expected.pvalue)


def test_a_covariate_or_a_site_does_not_pose_as_an_effect():
    site = np.arange(120) % 2
    is_patient = np.random.default_rng(0).random(120) < 0.2 + 0.6 * site
    age = 60 + 10 * is_patient + 5 * noise(120, seed=1)
    values = noise(120, 10, seed=2)
    values[:, 0] += 3 * site
    values[:, 1] += age / 3
    raw = two_groups(values, is_patient, {"site": "none"}, site=site, age=age)
    assert np.flatnonzero(raw.statistics.p_fwe <= 0.05).tolist() == [0, 1]
    assert "Nothing was adjusted for" in repr(raw) and 'give covariates="age"' in repr(raw)
    adjusted = two_groups(values, is_patient, {"covariates": "age"}, site=site, age=age)
    assert repr(adjusted).startswith("None of 10 regions differ between patient and control")
    assert repr(adjusted).endswith("adjusted for age, site.")


def test_what_cannot_be_tested_is_refused_with_its_cause():
    is_patient = np.arange(20) % 2
    with pytest.raises(InputError, match="does not vary within any site"):
        two_groups(noise(20, 5), is_patient, site=is_patient)
    with pytest.raises(InputError, match="follows from the covariates"):
        two_groups(noise(20, 5), is_patient, {"covariates": "drug"}, drug=3.0 * is_patient)
    with pytest.raises(InputError, match="Too few subjects have every covariate"):
        two_groups(
            noise(20, 5), is_patient, {"covariates": "dose"}, dose=np.where(is_patient, noise(20), np.nan)
        )
    with pytest.raises(InputError, match="edge_p"):
        two_groups(noise(20, 5), is_patient, {"edge_p": 3.1})


def test_repeated_scans_count_once():
    is_patient = np.arange(30) % 2
    scans = noise(30, 1, 8) + noise(30, 3, 8, seed=1)
    persons = np.arange(30).repeat(3)
    result = two_groups(scans.reshape(90, 8), is_patient[persons], {"person": "who"}, who=persons)
    pd.testing.assert_frame_equal(result.statistics, two_groups(scans.mean(1), is_patient).statistics)
    assert "The 90 scans were averaged within 30 persons." in result.notes


def test_before_and_after_is_a_paired_t_test():
    scans = 10 * noise(14, 1, 6) + noise(14, 2, 6, seed=1)
    scans[:, 1, 0] += 2.5
    result = two_groups(scans.reshape(28, 6), np.arange(28) % 2, {"person": "who"}, who=np.arange(28) // 2)
    changes = scans[:, 1] - scans[:, 0]
    assert result.statistics.t.tolist() == pytest.approx(stats.ttest_1samp(changes, 0).statistic)
    assert result.statistics.effect.tolist() == pytest.approx(changes.mean(0) / changes.std(0, ddof=1))
    assert (result.statistics.p_fwe <= 0.05).tolist() == [True] + [False] * 5
    assert "compared with themselves" in result.notes[-1]


def test_nothing_is_imputed():
    is_patient = np.arange(60) % 2 == 1
    values = noise(60, 8)
    values[:30:2, 0] = np.nan
    values[is_patient, 1] = np.nan
    values[:, 2] = 0.1
    age = 60 + noise(60, seed=1)
    age[-1] = np.nan
    result = two_groups(values, is_patient, age=age)
    table = result.statistics
    assert table.t[0] == pytest.approx(stats.ttest_ind(values[is_patient, 0], values[30::2, 0]).statistic)
    assert table.persons[:4].tolist() == [45, 30, 60, 60]
    assert table[["effect", "t", "p", "p_fdr", "p_fwe"]][1:3].isna().all(axis=None)
    assert "not tested: region 2, region 3" in " ".join(result.notes)
    assert "gaps in regional go with group" in " ".join(result.notes)
    adjusted = two_groups(values, is_patient, {"covariates": "age"}, age=age)
    assert adjusted.summary["exclusions"] == [{"participant_id": "60", "reason": "no value of age"}]


def test_inputs_are_one_family_and_each_uses_those_who_have_it():
    is_patient = np.arange(40) % 2
    first = noise(40, 6)
    second = noise(40, 7, seed=1)
    second[:10] = np.nan
    table = two_groups({"pet": first, "mri": second}, is_patient).statistics
    alone = two_groups(second[10:], is_patient[10:]).statistics
    assert table.t[table.input == "mri"].tolist() == pytest.approx(alone.t)
    assert table.p_fdr.tolist() == pytest.approx(stats.false_discovery_control(table.p))


def test_a_perfect_split_of_few_subjects_gets_the_p_that_so_few_allow():
    is_patient = np.arange(8) % 2
    values = np.column_stack([is_patient, noise(8, 3)])[..., None]
    p_fwe = two_groups(values, is_patient, {"permutations": 5000}).statistics.p_fwe[0]
    assert p_fwe == pytest.approx(2 / 70, abs=0.008)


def test_tracts_that_few_subjects_have_are_no_discoveries():
    generator = np.random.default_rng(0)
    counts = generator.integers(1, 99, (100, 780)) * (generator.random((100, 780)) < 0.01)
    counts[:, :39] = generator.integers(1, 99, (100, 39))
    counts[:, -1] = generator.integers(50, 99, 100) * (np.arange(100) < 5)
    cohort = Cohort.from_arrays(matrices(counts, 40), {"group": GROUPS[1 * (np.arange(100) < 5)]})
    options = {"positive": "patient", "jobs": 1}
    assert (compare(cohort, "group", permutations=0, **options).statistics.p_fdr[39:] <= 0.05).sum() > 3
    assert compare(cohort, "group", **options).statistics[39:].query("p_fdr <= 0.05").index.tolist() == [779]


def null_study(kind, generator):
    """Values, who is a patient, and more columns, for a study in which only nuisances have effects."""
    site = np.arange(48) % 3
    is_patient = generator.random(48) < np.array([0.15, 0.5, 0.5])[site]
    n_scans = np.ones(48, dtype=int)
    if kind == "repeats":
        is_patient = np.arange(48) < 9
        n_scans = np.where(is_patient, 1, 4)
    if kind == "paired":
        n_scans += 2
    who = np.arange(48).repeat(n_scans)
    age = (60 + 6 * is_patient + generator.normal(0, 6, 48))[who]
    values = 0.5 * generator.normal(size=(48, 20))[who] + generator.normal(size=(len(who), 20))
    values = values * np.array([1, 2, 3])[site[who], None] + age[:, None] / 3 + site[who, None]
    is_patient = is_patient[who]
    if kind == "gaps":
        values[generator.random(values.shape) < 0.1 + 0.3 * is_patient[:, None]] = np.nan
    if kind == "paired":
        is_patient = np.arange(len(who)) % 3 > 0
        values += is_patient[:, None] * generator.normal(size=(48, 20))[who]
    return values, is_patient, {"site": site[who], "age": age, "who": who}


@pytest.mark.parametrize("kind", ["sites", "repeats", "paired", "gaps"])
def test_family_wise_error_is_five_percent(kind):
    generator = np.random.default_rng(0)
    least = []
    for seed in range(150):
        values, is_patient, columns = null_study(kind, generator)
        options = {"covariates": "age", "person": "who", "permutations": 99, "seed": seed}
        least.append(two_groups(values, is_patient, options, **columns).statistics.p_fwe.min())
    assert 0.005 < np.mean(np.array(least) <= 0.05) < 0.1
    assert 0.42 < np.mean(least) < 0.62


def planted_connectomes():
    regions = [f"7Networks_LH_{network}_{number}" for network in ("Vis", "Default") for number in range(1, 7)]
    first, _ = np.triu_indices(12, 1)
    is_patient = np.arange(60) % 2
    edges = 0.1 * noise(60, len(first)) - 0.12 * np.outer(is_patient, first >= 6)
    return Cohort.from_arrays(matrices(edges, 12), {"group": GROUPS[is_patient]}, regions=regions)


def test_connectomes_get_components_and_networks(tmp_path):
    cohort = planted_connectomes()
    result = compare(cohort, "group", positive="patient", permutations=199, out=tmp_path, jobs=1)
    largest = result.components.iloc[0]
    assert largest.p_fwe == 0.005 and largest.regions == 6 and largest.mean_effect < 0
    members = result.statistics[result.statistics.component == 1]
    assert len(members) == largest.connections and members.region.str.contains("Default").all()
    passing = result.networks[result.networks.p_fwe <= 0.05]
    assert passing[["network", "other_network", "connections"]].values.tolist() == [
        ["Default", "Default", 15]
    ]
    assert len(read_tsv(tmp_path / "networks.tsv")) == 3
    page = (tmp_path / "report.html").read_text()
    assert "Within Default" in page and "Zalesky A" in page and "connections lower in patient" in page


def test_results_depend_on_neither_workers_nor_the_order_of_rows():
    cohort = planted_connectomes()
    options = {"positive": "patient", "permutations": 600}
    expected = compare(cohort, "group", jobs=1, **options).files()
    assert compare(cohort, "group", jobs=2, **options).files() == expected
    with joblib.parallel_config(backend="loky"):
        assert compare(cohort.take(np.arange(60)[::-1]), "group", jobs=2, **options).files() == expected


def test_graphs_are_compared_by_their_counts():
    graphs, labels = simulated("graphs", subjects=40)
    result = compare(Cohort.from_arrays(graphs, {"group": labels}), "group", positive="patient", jobs=1)
    assert result.strongest(1).region.tolist() == ["edges"]


def test_scans_give_maps_and_a_word_on_scaling(tmp_path):
    atlas = np.zeros((12, 12, 12), dtype=np.int16)
    for region in range(4):
        atlas[2 + 2 * region : 4 + 2 * region, 2:10, 2:10] = 10 * (region + 1)
    save_image(tmp_path / "atlas.nii", atlas)
    save_image(tmp_path / "spared.nii", (atlas == 40).astype(np.int16))
    is_patient = np.arange(24) % 2
    for number, scan in enumerate(100 + 5 * noise(24, *atlas.shape)):
        save_image(tmp_path / f"s{number}.nii", scan - 20 * is_patient[number] * (atlas == 20))
    sheet = {"participant_id": [f"s{number}" for number in range(24)], "group": GROUPS[is_patient]}
    files = {"images": tmp_path / "{id}.nii", "atlas": tmp_path / "atlas.nii", "person": "participant_id"}
    options = {"positive": "patient", "permutations": 199, "jobs": 1}

    result = compare(Cohort.read(sheet, **files), "group", out=tmp_path / "out", **options)
    means = result.statistics[result.statistics.feature == "mean"]
    assert np.sign(means.t).tolist() == [1, -1, 1, 1] and "seem to rise" in repr(result)
    image = nibabel.load(tmp_path / "out/maps/images_mean_t.nii.gz")
    assert image.get_fdata() == pytest.approx(np.append(0, means.t)[atlas // 10], rel=1e-6)
    assert (tmp_path / "out/figures/images_maps.svg").exists()

    result = compare(Cohort.read(sheet, reference=tmp_path / "spared.nii", **files), "group", **options)
    assert np.array_equal(result.images["images_mean_significant"].get_fdata() != 0, atlas == 20)
    assert "seem to rise" not in repr(result)


def test_the_page_keeps_users_text_as_text(tmp_path):
    names = np.array(["<b>a", "=b$x$", "c"])[np.arange(30) % 3]
    cohort = Cohort.from_arrays({"../<i>": noise(30, 4)}, {"group": names}, regions=["<u>", "=1+1", "c", "d"])
    compare(cohort, "group", permutations=19, out=tmp_path / "out", jobs=1)
    page = (tmp_path / "out/report.html").read_text()
    assert "<b>" not in page and "<u>" not in page and "&lt;u&gt;" in page
    assert "'=1+1" in read_tsv(tmp_path / "out/statistics.tsv").region.tolist()
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_the_command_repeats_itself(run, tmp_path, monkeypatch):
    words = regional_files(tmp_path, subjects=40, age=np.arange(40) // 2)
    options = ["--label", "group", "--positive", "patient", "--covariates", "age", "--permutations", 99]
    printed = run("compare", *words, *options, "--jobs", 1, "--no-report", "--out", tmp_path / "first")
    assert "Cohen's d" in printed and "lower in patient" in printed
    monkeypatch.chdir(tmp_path)
    run(*json.loads((tmp_path / "first/comparison.json").read_text())["command"].split()[1:])
    assert (tmp_path / "results/statistics.tsv").read_text() == (
        tmp_path / "first/statistics.tsv"
    ).read_text()
    assert "Freedman D" in (tmp_path / "results/report.html").read_text()


def test_alzheimers_disease_lowers_temporoparietal_uptake(data):
    folder = data / "pet_alzheimer"
    cohort = Cohort.read(folder / "participants.csv", regional=folder / "regional.csv")
    result = compare(cohort, "Group", positive="AD", covariates="Age,Sex", permutations=499, jobs=1)
    lowest = result.statistics[result.statistics.feature == "mean"].nsmallest(4, "t")
    assert lowest.region.str.contains("Angular|Temporal|Parietal").all() and (lowest.p_fwe < 0.01).all()
    assert "seem higher in AD keep their ratios" in repr(result)
