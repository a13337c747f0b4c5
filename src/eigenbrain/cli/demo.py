"""``eigenbrain demo``."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from eigenbrain.cli.terminal import say


def _commands(out: Path) -> list[list[str]]:
    pet, fmri = out / "simulated-pet", out / "simulated-fmri"
    scans, atlas = ["--images", pet / "scans" / "{id}.nii.gz"], ["--atlas", pet / "atlas.nii.gz"]
    study = [pet / "participants.csv", *scans, *atlas, "--label", "diagnosis", "--positive", "patient"]
    series = [
        fmri / "participants.csv",
        "--timeseries",
        fmri / "series" / "{id}.tsv",
        "--atlas",
        fmri / "atlas.nii.gz",
    ]
    commands = [
        [
            "evaluate",
            *study,
            "--covariates",
            "age,sex",
            "--title",
            "Simulated PET cohort",
            "--out",
            pet / "results",
        ],
        ["train", *study, "--out", pet / "model.eigenbrain"],
        ["predict", pet / "model.eigenbrain", pet / "new.csv", *scans, "--out", pet / "predictions"],
        [
            "evaluate",
            *series,
            "--label",
            "stage",
            "--title",
            "Simulated fMRI cohort",
            "--out",
            fmri / "results",
        ],
    ]
    return [[str(word) for word in command] for command in commands]


def demo(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")] = Path("eigenbrain-demo"),
) -> None:
    """Simulate a PET and an fMRI cohort as ordinary files, and run the other commands on them."""
    from eigenbrain.simulate.files import demo_files
    from eigenbrain.storage.results import ResultFolder

    files = demo_files()
    ResultFolder(out, "demo", files).publish(files)
    say(f"Wrote a simulated PET cohort and a simulated four-stage fMRI cohort to {out}.")
    for command in _commands(out):
        say("", f"$ {shlex.join(['eigenbrain', *command])}")
        context.find_root().command.main(command, prog_name="eigenbrain", standalone_mode=False)
    say("", "Every figure above comes from simulated data, and says nothing about any disease.")
