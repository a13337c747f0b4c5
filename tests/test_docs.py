"""The manual's examples run, its links lead somewhere, and its references are whole."""

import re
import shlex
import subprocess

import pytest
import typer
from helpers import ROOT

import eigenbrain
from eigenbrain import spectral
from eigenbrain.cli import app, options
from eigenbrain.models.catalogue import MODELS
from eigenbrain.simulate.files import demo_files
from eigenbrain.spelling import flag
from eigenbrain.storage.results import ResultFolder

PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
TEXTS = {name: page.read_text(encoding="utf-8") for name, page in PAGES.items()}
EXAMPLE = re.compile(r"(?<!<!-- not run -->\n)```(python|console)\n(.*?)```", re.DOTALL)


def commands_in(block):
    """Each command of a console block, as words, with the lines that it is shown to print."""
    for example in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, *shown = example.splitlines()
        yield shlex.split(command, comments=True), shown


def either_rounding(match):
    """A figure of three decimals may round the other way on another processor."""
    value = float(match[0].replace("\\", ""))
    return "(?:" + "|".join(re.escape(f"{value + step:.3f}") for step in (-0.001, 0, 0.001)) + ")"


def is_printed(line, printed):
    """Whatever the spacing. Three dots stand for anything."""
    pattern = ".*".join(re.escape(" ".join(piece.split())) for piece in line.split("..."))
    pattern = re.sub(r"\d+\\\.\d{3}\b", either_rounding, pattern)
    return re.search(pattern, " ".join(printed.split())) is not None


def output_of(words, run, status):
    if words[0] == "eigenbrain":
        return run(*words[1:], status=status)
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def demo():
    return demo_files()


@pytest.mark.parametrize("name", [name for name, text in TEXTS.items() if EXAMPLE.search(text)])
def test_examples_run_and_print_what_is_shown(name, run, demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = TEXTS[name]
    starts = list(re.finditer(r"start in\s+`eigenbrain-demo/?(.*?)`", text))
    if starts:
        ResultFolder(tmp_path, "demo", []).publish(demo)
    for example in EXAMPLE.finditer(text):
        earlier = [start for start in starts if start.start() < example.start()]
        for start in (earlier or starts[:1])[-1:]:
            monkeypatch.chdir(tmp_path / start[1])
        language, code = example.groups()
        if language == "python":
            exec(code, {"__name__": name})
            continue
        for words, shown in commands_in(code):
            is_refused = any(line.startswith("Error:") for line in shown)
            printed = output_of(words, run, status=2 if is_refused else 0)
            assert [line for line in shown if not is_printed(line, printed)] == [], printed


@pytest.mark.parametrize("name", PAGES)
def test_commands_for_the_users_own_files_have_real_options(name):
    commands = typer.main.get_command(app).commands
    for block in re.findall(r"```sh\n(.*?)```", TEXTS[name], re.DOTALL):
        for line in block.replace("\\\n", " ").splitlines():
            words = shlex.split(line, comments=True)
            if words[:1] == ["eigenbrain"]:
                parameters = commands[words[1]].params
                known = {flag for each in parameters for flag in (*each.opts, *each.secondary_opts)}
                assert {word for word in words if word.startswith("--")} <= known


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
