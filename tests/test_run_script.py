"""``run.py`` installs from wheels, with the pinned versions where these have any."""

import importlib.util

import pytest
from helpers import ROOT


@pytest.fixture
def script(tmp_path, monkeypatch):
    spec = importlib.util.spec_from_file_location("run_script", ROOT / "run.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    monkeypatch.setattr(module, "ENVIRONMENT", tmp_path)
    monkeypatch.setattr(module.venv, "create", lambda *arguments, **settings: None)
    return module


def pip_calls(script, monkeypatch, statuses):
    calls = []

    def call(words, cwd):
        calls.append(list(map(str, words)))
        return statuses[len(calls) - 1]

    monkeypatch.setattr(script.subprocess, "call", call)
    script.install([])
    return calls


def test_pinned_versions_are_never_compiled(script, monkeypatch):
    [pinned] = pip_calls(script, monkeypatch, [0])
    assert "--constraint" in pinned
    assert "numba" in pinned[pinned.index("--only-binary") + 1].split(",")
    assert pip_calls(script, monkeypatch, []) == []


def test_pins_without_wheels_give_way_to_versions_with_wheels(script, monkeypatch):
    _, unpinned = pip_calls(script, monkeypatch, [1, 0])
    assert "--constraint" not in unpinned
    assert "--prefer-binary" in unpinned


def test_a_failed_install_stops_and_is_tried_again(script, monkeypatch):
    with pytest.raises(SystemExit, match="install failed"):
        pip_calls(script, monkeypatch, [1, 1])
    assert len(pip_calls(script, monkeypatch, [0])) == 1
