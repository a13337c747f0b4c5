"""The manual's examples run, its links lead somewhere, and its references are whole."""

import re
import shlex

import pytest
from helpers import ROOT

import eigenbrain
from eigenbrain import spectral
from eigenbrain.cli import options
from eigenbrain.models.catalogue import MODELS
from eigenbrain.simulate.files import demo_files
from eigenbrain.spelling import flag
from eigenbrain.storage.results import ResultFolder

PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
TEXTS = {name: page.read_text(encoding="utf-8") for name, page in PAGES.items()}
EXAMPLE = re.compile(r"(?<!<!-- not run -->\n)```(python|console)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize("name", [name for name, text in TEXTS.items() if EXAMPLE.search(text)])
def test_examples_run(name, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    start = re.search(r"start in\s+`eigenbrain-demo/(.+?)`", TEXTS[name])
    if start:
        ResultFolder(tmp_path, "demo", []).publish(demo_files())
        monkeypatch.chdir(start[1])
    for language, code in EXAMPLE.findall(TEXTS[name]):
        if language == "python":
            exec(code, {"__name__": name})
        else:
            assert all(run(*shlex.split(line)[2:]) for line in code.splitlines())


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", TEXTS[name]):
        path = PAGES[name].parent / target if target else PAGES[name]
        assert path.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in path.read_text(
            encoding="utf-8"
        ).lower().replace("-", " ")


def test_references_name_everything():
    flags = [option.flag or flag(name) for name, option in options.OPTIONS.items()]
    assert [each for each in flags if f"`{each}" not in TEXTS["cli"]] == []
    assert [entry.name for entry in MODELS if f"`{entry.name}`" not in TEXTS["models"]] == []
    public = {*eigenbrain.__all__, *spectral.__all__} - {"__version__"}
    assert [name for name in public if f"`{name}" not in TEXTS["api"]] == []
