"""``eigenbrain demo``."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from eigenbrain.cli.terminal import say

#: What a command is made of, before it is typed.
Words = list[str | Path]


def _pet_commands(folder: Path) -> list[Words]:
    scans: Words = ["--images", folder / "scans" / "{id}.nii.gz"]
    cohort: Words = [folder / "participants.csv", *scans, "--atlas", folder / "atlas.nii.gz"]
    outcome = ["--label", "diagnosis", "--positive", "patient"]
    study: Words = [*cohort, *outcome, "--covariates", "age,sex"]
    second_cohort: Words = [folder / "validation.csv", "--images", folder / "validation" / "{id}.nii.gz"]
    title = ["--title", "Simulated PET cohort"]
    model = folder / "model.eigenbrain"
    return [
        ["evaluate", *study, "--learning-curve", *title, "--out", folder / "results"],
        ["compare", *study, *title, "--out", folder / "comparison"],
        ["train", *cohort, *outcome, "--out", model],
        [
            "validate",
            model,
            *second_cohort,
            "--title",
            "Second simulated PET cohort",
            "--out",
            folder / "validated",
        ],
        ["predict", model, folder / "new.csv", *scans, "--out", folder / "predictions"],
    ]


def _fmri_command(folder: Path, stages: Sequence[str]) -> Words:
    series: Words = ["--timeseries", folder / "series" / "{id}.tsv", "--atlas", folder / "atlas.nii.gz"]
    series += ["--confounds", folder / "confounds" / "{id}.tsv"]
    outcome = ["--label", "stage", "--order", ",".join(stages)]
    report: Words = ["--title", "Simulated fMRI cohort", "--out", folder / "results"]
    return ["evaluate", folder / "participants.csv", *series, *outcome, *report]


def demo(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")] = Path("eigenbrain-demo"),
) -> None:
    """Simulate a PET and an fMRI cohort as ordinary files, and run the other commands on them."""
    from eigenbrain.simulate.files import STAGES, demo_files
    from eigenbrain.storage.results import ResultFolder

    files = demo_files()
    ResultFolder(out, "demo", files).publish(files)
    say(f"Wrote a simulated PET cohort and a simulated four-stage fMRI cohort to {out}.")
    commands = [*_pet_commands(out / "simulated-pet"), _fmri_command(out / "simulated-fmri", STAGES)]
    for words in commands:
        command = [str(word) for word in words]
        say("", f"$ {shlex.join(['eigenbrain', *command])}")
        context.find_root().command.main(command, prog_name="eigenbrain", standalone_mode=False)
    pages = [Path(words[-1]) / "report.html" for words in commands if words[0] != "train"]
    say("", "Open these in a browser:", *(f"  {page}" for page in pages))
    say("", "Every figure above comes from simulated data, and says nothing about any disease.")
