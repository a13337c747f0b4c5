"""One person under several IDs stops a study, and different people do not."""

import numpy as np
import pytest
from helpers import regional_files, sheet, simulated

from eigenbrain import Cohort
from eigenbrain.cohort.persons import find_persons
from eigenbrain.errors import Findings


def examine(values, people=None, person=None):
    """The person codes, and the problems as one text."""
    cohort = Cohort.from_arrays(values, people)
    findings = Findings()
    persons = find_persons(cohort.sheet, cohort.inputs, person, findings)
    return persons.tolist(), " ".join(map(str, findings.problems))


def examine_sheet(ids, person=None, **columns):
    return examine(simulated("regional", len(ids))[0], sheet(*ids, **columns), person)


@pytest.mark.parametrize(
    "forms",
    [
        ("S{:02}_V1", "S{:02}_V2"),
        ("{:03}_ses-1", "{:03}_ses-2"),
        ("OAS_{:04}_MR1", "OAS_{:04}_MR2"),
        ("P{}", "P{}_retest"),
        ("P{}-baseline", "P{}-followup"),
        ("P{}_bl", "P{}_m12"),
        ("P{}_1", "P{}_2"),
        ("P{}a", "P{}b"),
        ("visit1_P{}", "visit2_P{}"),
        ("P{}_20200131", "P{}_20210228"),
    ],
)
def test_visits_stop_until_person_is_given(forms):
    ids = [form.format(number) for number in range(1, 9) for form in forms]
    assert f"visits of one person: {ids[0]} and {ids[1]}" in examine_sheet(ids)[1]
    assert examine_sheet(ids, "participant_id")[1] == ""


@pytest.mark.parametrize(
    "forms",
    [
        ("Pitt_00500{:02}", "UCLA_1_00512{:02}", "UCLA_2_00512{:02}"),
        ("AD_{}", "CN_{}"),
        ("AD_V{}", "CN_V{}"),
        ("V{}", "T{}"),
        ("S{}_V1",),
        ("002_S_02{:02}", "003_S_02{:02}"),
        ("01-{:02}", "02-{:02}"),
        [f"site{site}_{{:02}}" for site in range(12)],
    ],
)
def test_numbered_subjects_are_no_visits(forms):
    assert examine_sheet([form.format(number) for number in range(1, 9) for form in forms])[1] == ""


def test_a_repeating_subject_column_stops():
    ids = ["w", "x", "y", "z"]
    assert 'person="Subject"' in examine_sheet(ids, Subject=["p1", "p1", "p2", "p3"])[1]
    assert examine_sheet(ids, "Subject", Subject=["p1", "p1", "p2", "p3"]) == ([0, 0, 1, 2], "")
    assert examine_sheet(ids, patient=[0, 1, 0, 1], subject=["p1", "NA", "NA", "p2"])[1] == ""


def test_rows_without_a_family_are_not_one_family():
    families = ["f", "NA", "NA", "", "-9999", "-9999", "none", "none", "f"]
    assert examine_sheet(list("abcdefghi"), "family", family=families)[0] == [0, 1, 2, 3, 4, 5, 6, 7, 0]


@pytest.mark.parametrize("kind", ["regional", "connectomes"])
def test_person_overrides_a_near_copy_but_not_an_exact_one(kind):
    values, _ = simulated(kind, 60)
    assert examine(values)[1] == ""
    values[9] = 0.95 * values[4] + 0.05 * values[9]
    assert "near copies of each other: 5 and 10." in examine(values)[1]
    assert examine(values, person="participant_id")[1] == ""
    values[9] = values[4].astype(np.float32)
    assert "Duplicate data" in examine(values, person="participant_id")[1]


def test_a_cohort_of_rescans_stops():
    generator = np.random.default_rng(0)
    values = np.repeat(generator.normal(size=(40, 80)), 2, axis=0) + generator.normal(0, 0.3, (80, 80))
    assert "near copies" in examine(values)[1]


def test_rows_that_hold_little_are_no_copies():
    generator = np.random.default_rng(0)
    lesions = generator.random((60, 40)) * (generator.random((60, 40)) < 0.05)
    uptake = generator.normal(1, 0.1, (60, 40))
    uptake[:3] = 0
    for values in (lesions, lesions.round(), uptake, generator.integers(0, 4, (60, 4))):
        assert examine(values)[1] == ""


def test_only_python_may_name_the_person_after_reading(tmp_path, run):
    ids = [f"S{number // 2}_V{number % 2}" for number in range(24)]
    people, _, values = regional_files(tmp_path, ids=ids)
    assert "--person" in run("check", people, "--regional", values, status=2)
    assert len(Cohort.read(people, regional=values)) == 24
