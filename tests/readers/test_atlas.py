import nibabel
import numpy as np
import pytest
from helpers import ROOT, refusal, save_image, write

from eigenbrain import Cohort, InputError
from eigenbrain.formats.tables.region_names import read_names
from eigenbrain.readers.atlas import read_atlas

VALUES = (3, 10, 11, 2001)
LABELS = np.repeat(VALUES, 3)[:, None, None] * np.ones((12, 6, 6), dtype=np.int16)
NAME_LISTS = {
    "keyed.tsv": "index\tname\n2001\td\n0\tBackground\n3\ta\n10\tb\n11\tc\n77\textra",
    "bare.txt": "a\nb\nc\nd",
    "background.txt": "Background\na\nb\nc\nd",
    "networks.csv": "name,network\na,1\nb,1\nc,2\nd,2",
    "lut.txt": "# Colours\n0 Unknown 0 0 0 0\n3 a 10 3 3 0\n10 b 11 4 4 0\n11 c 3 5 5 0\n2001 d 9 6 6 0",
    "colours.csv": "color,index,title\n#aa0000,3,a\n#00aa00,10,b\n#0000aa,11,c\n#aaaaaa,2001,d",
    "twice.txt": "3 a\n10 b\n10 b-proper\n11 c\n2001 d",
    "aal.xml": """<atlas>
        <label><index>3</index><name>a</name></label> <label><index>10</index><name>b</name></label>
        <label><index>11</index><name>c</name></label> <label><index>2001</index><name>d</name></label>
        </atlas>""",
    "fsl.xml": """<atlas><type>Probabilistic</type>
        <label index="2">a</label> <label index="9">b</label>
        <label index="10">c</label> <label index="2000">d</label></atlas>""",
}


@pytest.fixture
def atlas(tmp_path):
    return save_image(tmp_path / "atlas.nii", LABELS.astype(np.int16))


def case_options(name):
    folder = ROOT / "tests/cases" / name
    return {
        "participants": folder / "p.csv",
        "images": folder / "{id}.nii.gz",
        "atlas": folder / "atlas.nii.gz",
    }


@pytest.mark.parametrize("name", NAME_LISTS)
def test_names_are_keyed_by_label_value(tmp_path, atlas, name):
    assert read_atlas(atlas, write(tmp_path / name, NAME_LISTS[name])).names == ("a", "b", "c", "d")


def test_names_may_hold_spaces_and_shared_ones_get_their_value(tmp_path, atlas):
    names = write(tmp_path / "n.txt", "3 left a\n10 b\n11 b\n2001 d")
    assert read_atlas(atlas, names).names == ("left a", "b (10)", "b (11)", "d")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("3 a\n11 c\n2001 d", "no name for label 10"),
        ("a\nb\nc", "3 names, but the atlas has 4"),
        ("1 a 3 0 0\n2 b 10 0 0\n3 c 11 0 0\n4 d 2001 0 0", "no name for label 10, 11, 2001"),
    ],
)
def test_a_list_that_fits_only_partly_stops_whether_given_or_beside(tmp_path, atlas, text, words):
    with pytest.raises(InputError, match=words):
        read_atlas(atlas, write(tmp_path / "names.txt", text))
    write(tmp_path / "atlas.txt", text)
    with pytest.raises(InputError, match=f"atlas.txt.*{words}.*beside the atlas"):
        read_atlas(atlas)
    write(tmp_path / "atlas.xml", NAME_LISTS["aal.xml"])
    assert read_atlas(atlas).names == ("a", "b", "c", "d")


def test_other_text_beside_the_atlas_is_noted(tmp_path, atlas):
    write(tmp_path / "atlas.txt", "This atlas is simulated")
    save_image(tmp_path / "s1.nii", np.random.default_rng(0).random(LABELS.shape))
    cohort = Cohort.read({"participant_id": ["s1"]}, images=tmp_path / "{id}.nii", atlas=atlas)
    assert cohort.regions == ("3", "10", "11", "2001")
    assert any("atlas.txt" in note for note in cohort.notes)


def test_case_names_partly_fit():
    options = case_options("names-partly-fit")
    message = refusal(**options, atlas_labels=options["atlas"].with_name("names.txt"))
    assert "no name for label 8" in message
    assert "no voxels for name 5" in message


@pytest.mark.parametrize(
    ("file", "count", "first"),
    [("fs_default.txt", 84, "ctx-lh-bankssts"), ("fs_a2009s.txt", 164, "ctx_lh_G_and_S_frontomargin")],
)
def test_mrtrix_lookup_tables_with_and_without_an_atlas(tmp_path, data, file, count, first):
    table = data / "formats/mrtrix_lookup" / file
    names = read_names(table).names
    assert len(set(names)) == count
    assert names[0] == first
    assert "Left-Thalamus" in names
    labels = np.arange(1, count + 1, dtype=np.int16).reshape(-1, 2, 2)
    assert read_atlas(save_image(tmp_path / "nodes.nii", labels), table).names == names


def test_float_labels_are_rounded_or_refused(tmp_path):
    assert read_atlas(save_image(tmp_path / "a.nii", LABELS - 2e-10)).values == VALUES
    with pytest.raises(InputError, match=r"3\.4, which is not a label"):
        read_atlas(save_image(tmp_path / "a.nii", LABELS + 0.4))


def test_case_resaved_atlas():
    assert Cohort.read(**case_options("resaved-atlas")).regions == ("2001", "2002", "8202", "9170")


@pytest.mark.parametrize(
    ("labels", "dtype", "words"),
    [(LABELS + 0.4, np.int16, "nearest"), (LABELS * 1.0, np.uint8, "scale factor")],
)
def test_a_scale_factor_excuses_only_its_own_steps(tmp_path, labels, dtype, words):
    nibabel.save(nibabel.Nifti1Image(labels, np.eye(4), dtype=dtype), tmp_path / "a.nii")
    with pytest.raises(InputError, match=words):
        read_atlas(tmp_path / "a.nii")
