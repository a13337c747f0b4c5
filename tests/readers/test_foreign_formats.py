import nibabel
import numpy as np
import pytest
from helpers import refusal, save_image, sheet, write

OPTIONS = ("images", "timeseries", "connectomes", "regional")


@pytest.fixture
def atlas(tmp_path):
    return save_image(tmp_path / "atlas.nii", np.arange(8, dtype=np.int16).reshape(2, 2, 2))


def gifti():
    return nibabel.GiftiImage(darrays=[nibabel.gifti.GiftiDataArray(np.ones(10, np.float32))])


@pytest.mark.parametrize("option", OPTIONS)
def test_gifti_is_named_whatever_option_it_comes_by(tmp_path, atlas, option):
    nibabel.save(gifti(), tmp_path / "a.func.gii")
    message = refusal(sheet("a"), atlas=atlas, **{option: tmp_path / "{id}.func.gii"})
    assert "GIFTI surface file, which eigenbrain does not read" in message


def test_gifti_is_named_as_an_atlas_and_in_memory(tmp_path, atlas):
    nibabel.save(gifti(), tmp_path / "a.label.gii")
    assert "GIFTI" in refusal(sheet("a"), images=[atlas], atlas=tmp_path / "a.label.gii")
    assert "GiftiImage is no image that eigenbrain reads" in refusal(
        sheet("a"), images=[gifti()], atlas=atlas
    )


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize(
    ("suffix", "name"), [("DCM", "DICOM"), ("mif.gz", "MRtrix"), ("graphml", "GraphML"), ("h5", "HDF5")]
)
def test_other_formats_are_named_even_if_they_would_parse(tmp_path, atlas, option, suffix, name):
    write(tmp_path / f"a.{suffix}", "1 2\n3 4\n")
    assert name in refusal(sheet("a"), atlas=atlas, **{option: tmp_path / f"{{id}}.{suffix}"})


def test_a_file_of_the_wrong_kind_is_sent_to_its_option(tmp_path, atlas):
    table = write(tmp_path / "a.csv", "participant_id,x,y\na,1,2")
    assert "not an image" in refusal(sheet("a"), regional=table, atlas=table)
    assert "an image, not a table" in refusal(sheet("a"), regional=atlas)
    assert "SPSS" in refusal(write(tmp_path / "people.sav", "$FL2"), regional=table)


def test_a_surface_stored_as_a_volume_is_named(tmp_path, atlas):
    nibabel.save(nibabel.MGHImage(np.ones((10242, 1, 1), np.float32), np.eye(4)), tmp_path / "a.mgh")
    assert "surface overlay" in refusal(sheet("a"), images=tmp_path / "{id}.mgh", atlas=atlas)


@pytest.mark.parametrize("option", ["timeseries", "connectomes"])
def test_one_file_for_the_whole_cohort_is_named_too(tmp_path, option):
    assert "HDF5" in refusal(sheet("a"), **{option: write(tmp_path / "all.h5", "1 2")})
