"""What fMRIPrep, XCP-D and PETPrep write, and which of them wrote a folder.

The names follow each tool's documentation of its outputs, and XCP-D's lists of expected files.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from eigenbrain.errors import InputError, listing
from eigenbrain.formats.files import opening, read_text
from eigenbrain.options.declaration import PathLike
from eigenbrain.readers.bids.files import BidsFile, subject_files

_DENSE = "dtseries.nii"
_IMAGES = ("nii.gz", "nii", _DENSE)


@dataclass(frozen=True)
class Layout:
    """A tool's scans: images that need an atlas, and tables on atlases of its own."""

    tool: str
    image_suffix: str
    image_desc: str
    #: The suffix of its tables, if it writes any.
    table_suffix: str | None = None

    @property
    def is_pet(self) -> bool:
        return self.image_suffix == "pet"

    @property
    def is_denoised(self) -> bool:
        return self.image_desc == "denoised"

    def is_image(self, file: BidsFile) -> bool:
        desc = file.get("desc")
        if not desc and file.extension == _DENSE:  # The preprocessing tools give these files no desc.
            desc = "preproc"
        return (file.suffix, desc) == (self.image_suffix, self.image_desc) and file.extension in _IMAGES

    def is_table(self, file: BidsFile) -> bool:
        is_named_so = file.suffix == self.table_suffix and bool(file.get("atlas"))
        return is_named_so and file.extension in ("tsv", "ptseries.nii")


LAYOUTS = (
    Layout("fMRIPrep", "bold", "preproc"),
    Layout("XCP-D", "bold", "denoised", "timeseries"),
    Layout("PETPrep", "pet", "preproc", "tacs"),
)


@dataclass(frozen=True)
class Folder:
    """One tool's output folder."""

    root: Path
    layout: Layout
    files: list[BidsFile]

    def holding(self, is_wanted: Callable[[BidsFile], bool]) -> list[BidsFile]:
        return [file for file in self.files if is_wanted(file)]

    def maker(self) -> str:
        """The tool and its version, as the folder's description gives them; else the layout's tool."""
        path = self.root / "dataset_description.json"
        if not path.is_file():
            return self.layout.tool
        with opening(path, "JSON"):
            fields = json.loads(read_text(path))
            [maker, *_] = fields.get("GeneratedBy") or [fields.get("PipelineDescription", {})]
            return f"{maker.get('Name', self.layout.tool)} {maker.get('Version', '')}".strip()


def _outputs_in(root: Path) -> list[Folder]:
    files = subject_files(root)
    return [
        Folder(root, layout, files)
        for layout in LAYOUTS
        if any(layout.is_image(file) or layout.is_table(file) for file in files)
    ]


def open_folder(path: PathLike) -> Folder:
    """A tool's output folder; or the only one in a folder, or in a data set's ``derivatives``."""
    root = Path(path).expanduser()
    if not root.is_dir():
        raise InputError(
            "There is no such folder", "Give --bids the folder that holds sub-01, sub-02, ...", path
        )
    outputs = _outputs_in(root)
    if len(outputs) > 1:
        cause = f"This folder mixes the outputs of {listing(each.layout.tool for each in outputs)}"
        raise InputError(cause, "Keep each in its own folder, or give patterns with --images.", path)
    if not outputs:
        inner = sorted([*root.glob("*/"), *root.glob("derivatives/*/")])
        outputs = [output for folder in inner for output in _outputs_in(folder)]
    if len(outputs) > 1:
        folders = listing(f"{each.root} ({each.layout.tool})" for each in outputs)
        raise InputError(
            f"Several outputs lie here: {folders}", f"Pick one, as in `--bids {outputs[0].root}`."
        )
    if not outputs:
        cause = (
            "This is no output of fMRIPrep (*_desc-preproc_bold.nii.gz), XCP-D (*_timeseries.tsv) or "
            "PETPrep (*_desc-preproc_pet.nii.gz)"
        )
        remedy = (
            "Preprocess raw scans first. For other layouts, give a pattern with --images or --timeseries."
        )
        raise InputError(cause, remedy, path)
    return outputs[0]
