"""Which of a folder's files are read: tasks, spaces and atlases, sessions and runs."""

import re

import numpy as np
import pytest
from bids_trees import MNI_6, MNI_2009, Tree, people, save_atlas
from helpers import refusal
from scipy.stats import zscore
from series_helpers import choices, methods

from eigenbrain import Cohort, evaluate, train

PEOPLE = people(4)
IDS = PEOPLE["participant_id"]


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path / "out", "a tool")


def offered(message):
    """The option that a message offers, as keywords."""
    return dict(re.findall(r'as in (\w+)="(.+?)"', message))


def test_each_refusal_lists_what_fits_and_an_option_that_works(tree):
    for identifier in IDS:
        for stem in ("task-rest_acq-mb", "task-rest_acq-sb", "task-faces"):
            tree.xcp_d(f"{identifier}_{stem}", ["seg-Glasser", "seg-4S156Parcels"])
    tree.xcp_d("sub-99_task-other")
    options = {"bids": tree.root}
    assert "atlases fit: 4S156Parcels (4 subjects), Glasser (4 subjects)." in refusal(PEOPLE, **options)
    options |= offered(refusal(PEOPLE, **options))
    assert "tasks fit: faces (4 subjects), rest (4 subjects)." in refusal(PEOPLE, **options)
    options["task"] = "rest"
    assert "acquisitions fit: mb (4 subjects), sb (4 subjects)." in refusal(PEOPLE, **options)
    options |= offered(refusal(PEOPLE, **options))
    cohort = Cohort.read(PEOPLE, **options)
    assert all(re.search("task-rest_acq-mb.*4S156", place) for place in cohort.places)
    assert "no row in the sheet (1): sub-99" in " ".join(cohort.notes)
    assert "the tasks are faces, rest" in refusal(PEOPLE, **options | {"task": "nback"})
    assert "the atlases are 4S156Parcels, Glasser" in refusal(PEOPLE, **options | {"atlas": "Gordon"})
    assert "cannot be 'mb'" in refusal(PEOPLE, **options | {"select": "mb"})


def test_sites_may_differ_in_acquisition(tree):
    for identifier, acquisition in zip(IDS, "aabb"):
        tree.xcp_d(f"{identifier}_task-rest_acq-{acquisition}")
    assert "different acquisitions: a, b" in " ".join(Cohort.read(PEOPLE, bids=tree.root).notes)


@pytest.mark.parametrize(
    ("spaces", "atlas", "taken", "is_reported"),
    [
        ((MNI_2009, MNI_6, "T1w"), f"space-{MNI_6}_toy", MNI_6, False),
        ((MNI_2009, "T1w"), f"space-{MNI_6}_toy", MNI_2009, True),
        ((MNI_2009, "T1w"), "toy", MNI_2009, False),
        ((MNI_2009, "UNCInfant"), "tpl-UNCInfant_toy", "UNCInfant", False),
    ],
)
def test_the_space_of_the_atlas_is_preferred(tree, tmp_path, spaces, atlas, taken, is_reported):
    for identifier in IDS:
        tree.fmriprep(f"{identifier}_task-rest", spaces)
    cohort = Cohort.read(PEOPLE, bids=tree.root, atlas=save_atlas(tmp_path, atlas))
    assert all(f"space-{taken}_" in place for place in cohort.places)
    assert ("another variant of MNI" in " ".join(cohort.notes)) == is_reported
    assert ("another variant of MNI" in methods(cohort)) == is_reported


@pytest.mark.parametrize(
    ("spaces", "atlas", "stated", "cause"),
    [
        (("T1w",), "toy", None, "The scans are in T1w"),
        (("T1w",), "space-T1w_toy", None, "The scans are in T1w"),
        ((MNI_2009, "T1w"), "toy", "T1w", "The scans are in T1w"),
        (("MNIPediatricAsym_cohort-1",), "toy", None, "The scans are in MNIPediatricAsym"),
        ((MNI_2009,), "tpl-UNCInfant_toy", None, "an atlas in UNCInfant does not fit"),
        ((MNI_2009, MNI_6), "toy", None, f'Pick one, as in space="{MNI_6}"'),
        ((f"{MNI_6}_res-2", f"{MNI_6}_res-3"), "toy", None, 'Pick one, as in select="res-2"'),
    ],
)
def test_any_other_space_is_refused(tree, tmp_path, spaces, atlas, stated, cause):
    for identifier in IDS:
        tree.fmriprep(f"{identifier}_task-rest", spaces)
    assert cause in refusal(PEOPLE, bids=tree.root, atlas=save_atlas(tmp_path, atlas), space=stated)


def test_runs_are_joined_and_their_concatenation_is_not_counted_again(tree):
    expected = []
    for identifier in IDS:
        first = tree.xcp_d(f"{identifier}_task-rest_dir-AP_run-1", moved=())
        louder = 50 + 3 * tree.series(identifier, 40)
        second = tree.xcp_d(f"{identifier}_task-rest_dir-PA_run-1", moved=(5,), series=louder)
        tree.xcp_d(f"{identifier}_task-rest", moved=(), series=np.vstack([first, second]))
        expected.append(np.corrcoef(np.vstack([zscore(first), zscore(second)]).T))
    cohort = Cohort.read(PEOPLE, bids=tree.root)
    np.testing.assert_allclose(cohort.data, expected)
    assert cohort.frames.tolist() == [99] * 4
    assert choices(cohort, "Runs") == ["8, joined within 4 sessions"]
    assert Cohort.read(PEOPLE, bids=tree.root, select="dir-PA").frames.tolist() == [39] * 4


def test_each_run_is_cleaned_by_itself_and_one_without_frames_is_passed_over(tree, tmp_path):
    tables = {}
    for identifier in IDS:
        moved = range(60) if identifier == "sub-04" else range(10, 20)
        tables[identifier] = [
            tree.fmriprep(f"{identifier}_task-rest_run-1", n_frames=90),
            tree.fmriprep(f"{identifier}_task-rest_run-2", moved=moved),
        ]
    options = {"bids": tree.root, "atlas": save_atlas(tmp_path), "skip_missing": True}
    joined = Cohort.read(PEOPLE, **options)
    first = Cohort.read(PEOPLE, **options, select="run-1")
    second = Cohort.read(PEOPLE, **options, select="run-2")
    np.testing.assert_allclose(joined.data[:3], (89 * first.data[:3] + 50 * second.data) / 139)
    np.testing.assert_allclose(joined.mean_fd[:3], (90 * first.mean_fd[:3] + 60 * second.mean_fd) / 150)
    np.testing.assert_array_equal(joined.data[3], first.data[3])
    assert joined.frames.tolist() == [139, 139, 139, 89]
    assert re.search(r"sub-04_task-rest_run-2\S+ was not used", " ".join(joined.notes))


def test_sessions_stay_rows_of_one_person(tree):
    everyone = people(20)
    for identifier in everyone["participant_id"]:
        series = tree.series(identifier)
        for session in "12":
            alike = series + tree.generator.normal(size=series.shape) / 100
            tree.xcp_d(f"{identifier}_ses-{session}_task-rest", series=alike)
    cohort = Cohort.read(everyone, bids=tree.root)
    assert cohort.sessions.tolist() == ["1", "2"] * 20
    result = evaluate(cohort, "diagnosis", positive="patient", models="auto", cv="1x5", jobs=1)
    assert result.design.n_persons == 20
    assert len(Cohort.read(everyone, bids=tree.root, select="ses-2")) == 20


def test_a_limit_on_motion_leaves_out_a_session_and_not_its_person(tree):
    for identifier in IDS:
        tree.xcp_d(f"{identifier}_ses-1_task-rest")
        tree.xcp_d(f"{identifier}_ses-2_task-rest", moved=range(20) if identifier == "sub-02" else ())
    cohort = Cohort.read(PEOPLE, bids=tree.root, max_mean_fd=0.4)
    assert cohort.excluded == (("sub-02", "mean displacement above 0.4 mm in session 2"),)
    assert len(cohort) == 7


def test_a_sheet_with_a_row_for_each_session(tree):
    for identifier in IDS[:2]:
        for stem in ("ses-01_task-rest_run-1", "ses-01_task-rest_run-2", "ses-02_task-rest"):
            tree.xcp_d(f"{identifier}_{stem}")
    rows = {"participant_id": ["1", "2", "1", "2"], "stage": list("cdab")}
    cohort = Cohort.read(rows | {"session": [2, 2, 1, 1]}, bids=tree.root)
    assert dict(zip(cohort.column("stage"), cohort.frames)) == {"a": 118, "b": 118, "c": 59, "d": 59}
    assert "Several rows fit one scan" in refusal(rows, bids=tree.root, select="ses-1")
    assert "No ID of the sheet" in refusal({"participant_id": ["x", "y"]}, bids=tree.root)


def test_a_model_picks_what_it_was_trained_on(tree, tmp_path):
    everyone = people(12)
    for identifier in everyone["participant_id"]:
        for task in ("rest", "faces"):
            tree.fmriprep(f"{identifier}_task-{task}", (MNI_2009, MNI_6))
    cohort = Cohort.read(everyone, bids=tree.root, atlas=save_atlas(tmp_path), task="rest", space=MNI_2009)
    model = train(cohort, "diagnosis", positive="patient", jobs=1)
    assert Cohort.read(everyone, bids=tree.root, like=model).places.tolist() == cohort.places.tolist()
    for path in tree.root.glob("**/*task-rest*"):
        path.unlink()
    assert "trained on task-rest" in refusal(everyone, bids=tree.root, like=model)
    assert "trained on task-rest" in " ".join(
        Cohort.read(everyone, bids=tree.root, like=model, task="faces").notes
    )
