import numpy as np
import pandas as pd
import pytest
from helpers import read_tsv

from eigenbrain import Cohort, train
from eigenbrain.cohort import parts
from eigenbrain.simulate import simulate_series


@pytest.fixture
def words(tmp_path):
    """A model, and 20 new series of 12 regions, as the first words of ``predict``."""
    simulated = simulate_series(20, 12)
    ids = [f"s{number}" for number in range(20)]
    for identifier, series in zip(ids, simulated.data):
        np.save(tmp_path / f"{identifier}.npy", series)
    pd.DataFrame({"participant_id": ids, "group": simulated.labels}).to_csv(tmp_path / "p.csv", index=False)
    cohort = Cohort.read(tmp_path / "p.csv", timeseries=tmp_path / "{id}.npy", time_axis="rows")
    train(cohort, "group", positive="patient", jobs=1, out=tmp_path / "model")
    return [
        "predict",
        tmp_path / "model",
        tmp_path / "p.csv",
        "--timeseries",
        tmp_path / "{id}.npy",
        "--jobs",
        1,
    ]


def in_parts_of_three(monkeypatch):
    monkeypatch.setattr(parts, "_MOST_VALUES", 0)
    monkeypatch.setattr(parts, "_VALUES_A_PART", 3 * 12 * 12)


def test_reading_in_parts_changes_no_result(run, words, tmp_path, monkeypatch):
    for number in (0, 1, 2, 7, 18, 19):  # The first and the last part lack everyone.
        (tmp_path / f"s{number}.npy").unlink()
    run(*words, "--skip-missing", "--out", tmp_path / "whole")
    in_parts_of_three(monkeypatch)
    printed = run(*words, "--skip-missing", "--out", tmp_path / "parts")
    assert "read in 7 parts" in printed
    assert "s0, s1, s2, s7, s18, s19" in printed
    for name in ("predictions.tsv", "deviations.tsv"):
        pd.testing.assert_frame_equal(
            read_tsv(tmp_path / "whole" / name), read_tsv(tmp_path / "parts" / name)
        )


def test_the_problems_of_every_part_are_named_and_nothing_is_written(run, words, tmp_path, monkeypatch):
    (tmp_path / "s4.npy").unlink()
    (tmp_path / "s17.npy").write_bytes(b"damaged")
    in_parts_of_three(monkeypatch)
    printed = run(*words, "--out", tmp_path / "out", status=2)
    assert "s4" in printed
    assert "s17" in printed
    assert not (tmp_path / "out").exists()
