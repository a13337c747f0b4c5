import subprocess
import sys
from pathlib import Path

import pytest
from helpers import write
from hypothesis import given
from hypothesis import strategies as st

from eigenbrain import InputError
from eigenbrain.formats.tables.writing import as_text, as_typed
from eigenbrain.storage.results import MANIFEST, ResultFolder


@pytest.mark.parametrize("cell", ["=1+1", "+x", "-2+3", "@SUM(A1)", "-"])
def test_formulas_are_quoted(cell):
    assert as_text(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", ["-1", "+2.5", "-1e-3", "a=b", "'tis"])
def test_numbers_and_plain_text_are_not(cell):
    assert as_text(cell) == cell


@given(st.text("'=-1a"))
def test_quoting_is_undone_on_reading(cell):
    assert as_typed(as_text(cell)) == cell


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}


def test_a_new_run_replaces_only_its_own_files(tmp_path):
    write(tmp_path / "notes", "mine")
    ResultFolder(tmp_path, "evaluate", []).publish({"a": b"1", "figures/b": b"1"})
    ResultFolder(tmp_path, "evaluate", ["a"]).publish({"a": b"2"})
    assert contents(tmp_path) == {"notes": b"mine", "a": b"2"}


@pytest.mark.parametrize("owner", ["user", "edited", "predict"])
def test_other_files_are_never_overwritten(tmp_path, owner):
    if owner != "user":
        ResultFolder(tmp_path, "evaluate" if owner == "edited" else owner, []).publish({"a": b"1"})
    if owner != "predict":
        write(tmp_path / "a", "mine")
    with pytest.raises(InputError, match="did not write"):
        ResultFolder(tmp_path, "evaluate", ["a"])


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_run_leaves_earlier_results_whole(tmp_path, monkeypatch, failure):
    folder = ResultFolder(tmp_path, "evaluate", [])
    folder.publish({"a": b"1", "b": b"1"})

    def write_bytes(path, content, original=Path.write_bytes):
        if content == b"3":
            raise failure
        return original(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    with pytest.raises((KeyboardInterrupt, InputError)):
        folder.publish({"a": b"2", "b": b"3"})
    assert contents(tmp_path) == {"a": b"1", "b": b"1"}


OLD = {"metrics.json": b"old", "report.html": b"old", "predictions.tsv": b"old", "figures/a.png": b"old"}
NEW = {"metrics.json": b"new", "report.html": b"new", "predictions.tsv": b"new", "figures/b.png": b"new"}
#: The manifest twice, and each old and each new file once.
N_RENAMES = 2 + len(OLD) + len(NEW)
KILLED_RUN = """
import itertools, os, sys
from eigenbrain.storage.results import ResultFolder

renames = itertools.count()
def die_at_a_rename(event, arguments):
    if event == "os.rename" and next(renames) == {fatal}:
        os._exit(9)
sys.addaudithook(die_at_a_rename)
ResultFolder({folder!r}, "evaluate", []).publish({files!r})
"""


def visible(folder):
    files = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*") if file.is_file()}
    return {name: file.read_bytes() for name, file in files.items() if not name.startswith(".")}


@pytest.mark.parametrize("fatal", range(N_RENAMES))
def test_a_killed_run_never_mixes_results_and_the_next_run_cleans_up(tmp_path, fatal):
    ResultFolder(tmp_path, "evaluate", []).publish(OLD)
    script = KILLED_RUN.format(fatal=fatal, folder=str(tmp_path), files=NEW)
    assert subprocess.run([sys.executable, "-B", "-c", script], check=False).returncode == 9
    left = visible(tmp_path)
    assert len(set(left.values())) <= 1
    if "report.html" in left:
        assert left in (OLD, NEW)
    if "metrics.json" in left:
        assert len(left) >= 3

    folder = ResultFolder(tmp_path, "evaluate", NEW)
    assert [path.name for path in tmp_path.glob(".*")] == [MANIFEST]
    folder.publish(NEW)
    assert visible(tmp_path) == NEW


@pytest.mark.parametrize("fatal", range(N_RENAMES - 1))
def test_an_interrupted_run_puts_earlier_results_back(tmp_path, monkeypatch, fatal):
    folder = ResultFolder(tmp_path, "evaluate", [])
    folder.publish(OLD)
    renames = iter(range(100))

    def replace(source, target, original=Path.replace):
        original(source, target)
        if next(renames) == fatal:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(KeyboardInterrupt):
        folder.publish(NEW)
    assert visible(tmp_path) == OLD
    assert [path.name for path in tmp_path.glob(".*")] == [MANIFEST]
