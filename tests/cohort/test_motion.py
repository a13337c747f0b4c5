"""Head motion and frames kept: where they come from, and the limits on them."""

import numpy as np
import pandas as pd
import pytest
from helpers import refusal, write
from series_helpers import IDS, NAMES, save_each, save_table, simulate_series

from eigenbrain import Cohort, extract

PEOPLE = {"participant_id": IDS, "group": ["AD", "AD", "CN", "CN"]}
#: For each scan, how many of its 61 frames moved by 1.1 mm. The others moved by 0.1 mm.
N_MOVED = [0, 60, 6, 30]
MEAN_FD = [0.1, 1.1, 0.2, 0.6]


def confounds(n_moved):
    displacement = np.r_[np.nan, np.full(n_moved, 1.1), np.full(60 - n_moved, 0.1)]
    trans_x = np.random.default_rng(0).normal(size=61)
    return {"trans_x": trans_x, "framewise_displacement": displacement}


@pytest.fixture
def files(tmp_path):
    tables = [pd.DataFrame(series, columns=NAMES) for series in simulate_series(n_frames=61)]
    return {
        "timeseries": save_each(tmp_path, "{id}_ses-2.tsv", save_table, tables),
        "confounds": save_each(tmp_path, "{id}_confounds.tsv", save_table, map(confounds, N_MOVED)),
    }


def test_motion_is_measured_before_censoring_and_whether_or_not_frames_are_censored(files):
    cohort = Cohort.read(PEOPLE, **files, fd_limit=np.inf)
    np.testing.assert_allclose(cohort.mean_fd, MEAN_FD)
    cohort = Cohort.read(PEOPLE, **files, skip_missing=True)
    np.testing.assert_allclose(cohort.mean_fd, [0.1, 0.2, 0.6])
    np.testing.assert_allclose(cohort.sheet.numbers("mean_fd"), cohort.mean_fd)
    assert cohort.sheet.numbers("frames_kept").tolist() == [61, 55, 31]
    assert cohort.sessions.tolist() == ["2"] * 3
    assert cohort[1:].mean_fd.tolist() == cohort.mean_fd[1:].tolist()


def test_motion_follows_from_spm_parameters(files, tmp_path):
    motion = np.zeros((61, 6))
    motion[1::2] = [0.1, 0, 0, 0.002, 0, 0]
    files["confounds"] = save_each(tmp_path, "rp_{id}.txt", np.savetxt, [motion] * 4)
    np.testing.assert_allclose(Cohort.read(PEOPLE, **files).mean_fd, 0.1 + 50 * 0.002)


@pytest.mark.parametrize(
    ("limits", "kept", "counts"),
    [
        ({"max_mean_fd": 0.5}, "ac", [["Left out: mean displacement above 0.5 mm", "1", "1"]]),
        ({"min_frames": 31}, "acd", [["Left out: fewer than 31 frames kept", "1", "0"]]),
        (
            {"max_mean_fd": 1, "min_frames": 56},
            "a",
            [
                ["Left out: fewer than 56 frames kept", "0", "2"],
                ["Left out: mean displacement above 1 mm", "1", "0"],
            ],
        ),
    ],
)
def test_limits_leave_scans_out_and_count_them_by_class(files, limits, kept, counts):
    """The second scan has one frame left, which is no problem once a limit leaves it out."""
    cohort = Cohort.read(PEOPLE, **files, **limits)
    assert "".join(cohort.ids) == kept
    assert {name for name, _ in cohort.excluded} == set(IDS) - set(kept)
    assert [row for row in cohort.census("group").rows if row[0].startswith("Left out")] == counts


def test_limits_that_cannot_apply_are_refused(files, tmp_path):
    series = files["timeseries"]
    assert "needs each scan's head motion" in refusal(PEOPLE, timeseries=series, max_mean_fd=0.3)
    assert "Every scan has mean displacement" in refusal(PEOPLE, **files, max_mean_fd=0.01)
    assert "cannot be -1" in refusal(PEOPLE, **files, min_frames=-1)
    table = write(tmp_path / "r.csv", "participant_id,p,q\na,1.1,2.5\nb,2.2,1.7\nc,3.1,5.5\nd,1.4,1.2\n")
    assert "needs each scan's length" in refusal(PEOPLE, regional=table, min_frames=10)


def test_without_confounds_the_limit_applies_to_the_sheets_column(files):
    people = PEOPLE | {"func_mean_fd": [0.1, 0.4, np.nan, 0.2]}
    cohort = Cohort.read(people, timeseries=files["timeseries"], max_mean_fd=0.3)
    assert "".join(cohort.ids) == "acd"
    assert "unknown motion were kept (1): c" in " ".join(cohort.notes)


def test_motion_is_exported(files, tmp_path):
    extract(Cohort.read(PEOPLE, **files, min_frames=10), out=tmp_path / "out")
    exported = pd.read_csv(tmp_path / "out" / "participants.tsv", sep="\t")
    np.testing.assert_allclose(exported.mean_fd, [0.1, 0.2, 0.6])
    assert exported.frames_kept.tolist() == [61, 55, 31]


def test_check_counts_what_the_limits_leave_out(files, tmp_path, run):
    save_table(tmp_path / "people.tsv", PEOPLE)
    options = ["--timeseries", files["timeseries"], "--confounds", files["confounds"], "--max-mean-fd", "0.5"]
    printed = run("check", tmp_path / "people.tsv", *options, "--covariates", "mean_fd")
    assert "Left out: mean displacement above 0.5 mm" in printed
