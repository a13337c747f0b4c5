"""Truncated, shuffled and damaged files give a result or a clear error, and never anything else."""

import io
import tempfile
from pathlib import Path

import nibabel
import numpy as np
import pytest
from helpers import save_image, sheet, write
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenbrain import Cohort, InputError

NUMBERS = np.random.default_rng(0).normal(size=(9, 4)).round(2)
VOLUME = np.arange(1, 65, dtype=np.float32).reshape(4, 4, 4)


def text_of(values, header=""):
    return (header + "\n".join(",".join(map(str, row)) for row in values)).encode()


def npy(values):
    np.save(file := io.BytesIO(), values)
    return file.getvalue()


#: For each file: its content, and the option that reads it.
FILES = {
    "people.csv": (b'participant_id,dx,age\na,"AD",70\nb,CN,61.5\n', "participants"),
    "wide.csv": (b"id,x__mean,y__mean\na,1.5,2\nb,3,4e1\n", "regional"),
    "long.csv": (b"id;region;value\na;x;1,5\na;y;2\n", "regional"),
    "unnamed.csv": (b"id,index,label,hemi,size\na,1,x,lh,1.5\na,2,y,lh,2\na,3,x,rh,4\n", "regional"),
    "a.tsv": (text_of(NUMBERS, "w,x,y,z\n"), "timeseries"),
    "a.csv": (text_of(np.corrcoef(NUMBERS.T).round(2)), "connectomes"),
    "a.edgelist": (b"0 1 5\n0 2 3\n1 2 8\n2 3 1\n", "connectomes"),
    "a.npy": (npy(np.corrcoef(NUMBERS.T)), "connectomes"),
    "a.nii": (nibabel.Nifti1Image(VOLUME, np.eye(4)).to_bytes(), "images"),
    "names.txt": (b"index\tname\n1\tleft\n2\tright\n", "atlas_labels"),
    "G_A.txt": (b"1, 2\n2, 1\n3, 4\n4, 3\n", "graphs"),
}
edits = st.lists(
    st.tuples(
        st.sampled_from(["cut", "drop", "put", "swap"]),
        st.floats(0, 1),
        st.sampled_from(b'\n\t ,;"#-.0e9x\0\xff'),
    ),
    min_size=1,
    max_size=4,
)


def damaged(content, steps):
    for edit, where, byte in steps:
        at, lines = int(where * min(len(content), 400)), content.split(b"\n")
        lines.append(lines.pop(at % len(lines)))
        rest = {"cut": b"", "drop": content[at + 1 :], "put": bytes([byte]) + content[at + 1 :]}
        content = b"\n".join(lines) if edit == "swap" else content[:at] + rest[edit]
    return content


def options_for(folder, name, option):
    path, atlas = folder / name, save_image(folder / "atlas.nii", 1 + (VOLUME > 32).astype(np.int16))
    write(folder / "G_graph_indicator.txt", "1\n1\n2\n2")
    scans = {"participants": sheet("a"), "images": folder / "{id}.nii", "atlas": atlas}
    return {
        "participants": {
            "participants": path,
            "regional": write(folder / "v.csv", "id,x,y\na,1,2\nb,3,4"),
            "label": "dx",
        },
        "images": scans,
        "atlas_labels": scans
        | {"images": save_image(folder / "a0.nii", VOLUME).with_name("{id}0.nii"), option: path},
        "graphs": {option: folder},
    }.get(
        option,
        {
            "participants": sheet("a"),
            option: path if option == "regional" else folder / f"{{id}}{path.suffix}",
        },
    )


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=100)
@given(edits)
def test_a_result_or_a_clear_error(name, steps):
    content, option = FILES[name]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(damaged(content, steps))
        try:
            assert len(Cohort.read(**options_for(Path(folder), name, option))) > 0
        except InputError as error:
            assert all(problem.remedy for problem in error.problems)
