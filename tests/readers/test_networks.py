import numpy as np
import pytest
from helpers import save_image, sheet, write

from eigenbrain import Cohort, extract, load_model, train
from eigenbrain.data.description import Description

TABLES = {
    "plain": "index,name,Network\n1,a,vis\n2,b,dmn\n3,c,vis\n7,d,\n",
    "xcp-d": (
        "index\tlabel\tnetwork_label\tindex_17network\tnetwork_label_17network\n"
        "1\ta\tvis\t2\tx\n2\tb\tdmn\t1\ty\n3\tc\tvis\t3\tz\n7\td\tn/a\tn/a\tn/a\n"
    ),
    "gordon": "index\tlabel\tcommunity\n7\td\tNone\n1\ta\tvis\n2\tb\tdmn\n3\tc\tvis\n",
}
IDS = [f"s{number}" for number in range(12)]
SERIES = list(np.random.default_rng(0).normal(size=(12, 40, 4)))


@pytest.fixture
def atlas(tmp_path):
    labels = np.array([1, 2, 3, 7], dtype=np.int16).reshape(4, 1, 1)
    return save_image(tmp_path / "atlas-X_space-MNI_res-2_dseg.nii.gz", labels)


@pytest.mark.parametrize("name", TABLES)
def test_a_name_list_gives_networks_with_or_without_its_atlas(tmp_path, atlas, name):
    table = write(tmp_path / "atlas-X_dseg.tsv", TABLES[name])
    for options in ({"atlas": atlas}, {"atlas_labels": table}):
        cohort = Cohort.read(sheet(*IDS), timeseries=SERIES, **options)
        assert cohort.regions == ("a", "b", "c", "d")
        assert cohort.description.networks == ("vis", "dmn", "vis", "")


@pytest.mark.parametrize("with_image", [False, True])
def test_networks_follow_their_regions(tmp_path, atlas, with_image):
    table = write(tmp_path / "values.csv", "participant_id,d,b,a\ns,1.5,2.5,3.5")
    names = write(tmp_path / "names.csv", TABLES["plain"])
    cohort = Cohort.read(sheet("s"), regional=table, atlas=atlas if with_image else None, atlas_labels=names)
    assert cohort.description.networks == ("", "dmn", "vis")


def test_regions_of_one_name_keep_their_own_networks(tmp_path, atlas):
    names = write(tmp_path / "names.csv", "index,name,network\n1,a,x\n2,a,y\n3,c,x\n7,d,Y.")
    cohort = Cohort.read(sheet(*IDS), timeseries=SERIES, atlas=atlas, atlas_labels=names)
    assert cohort.description.networks == ("x", "Y.", "x", "Y.")


def test_schaefers_names_hold_their_networks():
    expected = {
        "7Networks_LH_Vis_1": "Vis",
        "7Networks_RH_SalVentAttn_TempOccPar_2": "SalVentAttn",
        "17Networks_LH_VisCent_ExStr_1": "VisCent",
        "17Networks_RH_DefaultB_PFCv_12": "DefaultB",
        "lh_7Networks_LH_Limbic_OFC_1": "Limbic",
        "RH_Cont_Par_1": "Cont",
        "LH_Hippocampus": "",
        "LH_Thalamus_1": "",
    }
    assert Description("regional", tuple(expected)).networks == tuple(expected.values())
    assert Description("regional", ("Precentral_L", "LH_Thalamus_1")).networks is None


def test_networks_outlast_extraction_and_a_model_file(tmp_path, atlas):
    write(tmp_path / "atlas-X_dseg.tsv", TABLES["plain"])
    cohort = Cohort.read(sheet(*IDS, group=["x", "y"] * 6), timeseries=SERIES, atlas=atlas)
    again = Cohort.read(**extract(cohort, tmp_path / "features"))
    train(again, "group", positive="y", model="logistic", out=tmp_path / "m.eigenbrain")
    [saved] = load_model(tmp_path / "m.eigenbrain").imaging.values()
    assert saved.networks == ("vis", "dmn", "vis", "")
    assert saved.atlas.space == "MNI"
