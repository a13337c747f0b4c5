"""Python and the command line offer the same options, and each speaks in its own spelling."""

import inspect
import re
from dataclasses import fields

import pytest
import typer
from helpers import ROOT, regional_files

import eigenbrain
from eigenbrain import Cohort, InputError, evaluate, simulate, spectral, train
from eigenbrain.cli import app
from eigenbrain.cli.options import OPTIONS
from eigenbrain.options.declaration import declared
from eigenbrain.options.inputs import InputOptions
from eigenbrain.options.plan import Plan, Workers
from eigenbrain.options.source import Source
from eigenbrain.spelling import flag, spelt

PUBLIC = {
    name: getattr(module, name) for module in (eigenbrain, spectral, simulate) for name in module.__all__
} | {"Cohort.read": Cohort.read, "Cohort.from_arrays": Cohort.from_arrays}


@pytest.mark.parametrize(
    ("function", "holders", "left_out"),
    [
        (Cohort.read, (Source, InputOptions), ()),
        (evaluate, (Plan, Workers), ()),
        (train, (Plan, Workers), ("models", "cv", "permutations", "seed", "by", "learning_curve")),
    ],
)
def test_python_takes_every_declared_option_with_its_default(function, holders, left_out):
    parameters = inspect.signature(function).parameters
    expected = {name: each.default for name, each in declared(*holders).items() if name not in left_out}
    assert {name: parameters[name].default for name in expected} == expected


@pytest.mark.parametrize("name", [name for name, value in PUBLIC.items() if callable(value)])
def test_public_names_document_every_argument(name):
    value = PUBLIC[name]
    if inspect.isclass(value) and (issubclass(value, Warning) or hasattr(value, "__dataclass_fields__")):
        assert issubclass(value, Warning) or "Attributes\n" in inspect.getdoc(value), fields(value)
        return
    parameters = inspect.signature(value).parameters.values()
    assert not [each for each in parameters if each.kind == each.VAR_KEYWORD]
    headings = re.findall(r"^(\w[\w, ]*?)(?: :|$)", inspect.getdoc(value), re.MULTILINE)
    assert {each.name for each in parameters} <= {word for line in headings for word in line.split(", ")}


@pytest.mark.parametrize("name", OPTIONS)
def test_python_callers_read_each_flag_as_its_keyword(name):
    option = OPTIONS[name]
    assert spelt(option.flag or flag(name)) == (f"{name}=True" if option.type == "switch" else f"{name}=")


def test_messages_name_only_options_that_exist():
    command = typer.main.get_command(app)
    parameters = [each for holder in (command, *command.commands.values()) for each in holder.params]
    known = {flag for each in parameters for flag in (*each.opts, *each.secondary_opts)}
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]*[a-z]\b", source)) <= known


def test_one_fault_is_spelt_for_each_caller(run, tmp_path):
    people, _, values = regional_files(tmp_path)
    printed = run(
        "train", people, "--regional", values, "--label", "group", "--out", tmp_path / "m", status=2
    )
    with pytest.raises(InputError) as caught:
        train(Cohort.read(people, regional=values), "group")
    assert "with --positive." in printed
    assert caught.value.problems[0].remedy.endswith("with positive=.")
