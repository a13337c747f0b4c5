import subprocess
import sys
from pathlib import Path

import pytest

from eigenbrain import InputError
from eigenbrain.storage.atomic import require_writable, staging, write_atomically

KILLED_WRITE = """
import os, sys
from eigenbrain.storage.atomic import write_atomically

sys.addaudithook(lambda event, arguments: event == "os.rename" and os._exit(9))
write_atomically(sys.argv[1], b"subject data")
"""


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_file_is_made_with_its_folder_and_the_usual_permissions(tmp_path):
    write_atomically(tmp_path / "new/model", b"1")
    (tmp_path / "plain").write_bytes(b"1")
    assert (tmp_path / "new/model").read_bytes() == b"1"
    assert (tmp_path / "new/model").stat().st_mode == (tmp_path / "plain").stat().st_mode
    assert names(tmp_path / "new") == ["model"]


def test_a_full_disk_leaves_the_old_file_alone(tmp_path, monkeypatch):
    write_atomically(tmp_path / "model", b"old")

    def write_bytes(path, content, original=Path.write_bytes):
        original(path, content[:1])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    with pytest.raises(InputError, match="No space left"):
        write_atomically(tmp_path / "model", b"new")
    assert names(tmp_path) == ["model"]
    assert (tmp_path / "model").read_bytes() == b"old"


def test_the_next_write_removes_what_a_killed_one_left(tmp_path):
    write_atomically(tmp_path / "model", b"old")
    killed = subprocess.run([sys.executable, "-B", "-c", KILLED_WRITE, tmp_path / "model"], check=False)
    assert killed.returncode == 9
    assert (tmp_path / "model").read_bytes() == b"old"
    assert [file.read_bytes() for file in tmp_path.glob(".*/*")] == [b"subject data"]
    write_atomically(tmp_path / "another", b"new")
    assert names(tmp_path) == ["another", "model"]


def test_a_write_in_progress_and_a_users_folder_are_left_alone(tmp_path):
    (tmp_path / ".eigenbrain-my notes").mkdir()
    with staging(tmp_path) as stage:
        held = stage.hold(b"first")
        write_atomically(tmp_path / "second", b"second")
        assert held.read_bytes() == b"first"
    assert names(tmp_path) == [".eigenbrain-my notes", "second"]


def test_a_file_is_no_folder_to_write_in(tmp_path):
    (tmp_path / "file").touch()
    require_writable(tmp_path / "a/b")
    assert names(tmp_path) == ["file"]
    with pytest.raises(InputError, match="not a folder"):
        require_writable(tmp_path / "file/b")
