import numpy as np
import pandas as pd
import pytest
from helpers import refusal, sheet, write

from eigenbrain import Cohort

CLEAN = "participant_id,Höhe,b,c\nJosé,1.5,2.25,-3\ns2,0.125,,4e-2\ns3,7,8,9\n"
EXPECTED = [[1.5, 2.25, -3], [0.125, np.nan, 0.04], [7, 8, 9]]
PEOPLE = sheet("José", "s2", "s3")
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "semicolons and decimal commas": (SEMICOLONS, "utf-8"),
    "tabs": (CLEAN.replace(",", "\t"), "utf-8"),
    "tabs and decimal commas": (SEMICOLONS.replace(";", "\t"), "utf-8"),
    "spaces": (CLEAN.replace(",,", ",n/a,").replace(",", "  "), "utf-8"),
    "space after commas": (CLEAN.replace(",", ", "), "utf-8"),
    "BOM": (CLEAN, "utf-8-sig"),
    "UTF-16": (CLEAN.replace(",", "\t"), "utf-16"),
    "Windows-1252": (CLEAN, "cp1252"),
    "CRLF": (CLEAN.replace("\n", "\r\n"), "utf-8"),
    "empty rows": ("\n" + CLEAN.replace("\n", "\n,,,\n\n"), "utf-8"),
    "title": ("Uptake, second wave\n\n" + CLEAN, "utf-8"),
    "padded title": ("Uptake;;;\n" + SEMICOLONS, "utf-8"),
    "trailing separators": (CLEAN.replace("\n", ",,\n"), "utf-8"),
    "header in another case": (CLEAN.replace("participant_id", "PARTICIPANT_ID"), "utf-8"),
    "remarks": (CLEAN.replace("\n", ",checked\n"), "utf-8"),
    "sep line": ("sep=;\n" + SEMICOLONS, "utf-8"),
    "quoted": (
        "\n".join(",".join(f'"{c}"' for c in line.split(";")) for line in SEMICOLONS.split()),
        "utf-8",
    ),
    "row numbers": (
        "\n".join(f"{n - 1 if n else ''},{line}" for n, line in enumerate(CLEAN.split())),
        "utf-8",
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_reads_the_same(tmp_path, way):
    path = write(tmp_path / "values.csv", *SAVED[way])
    cohort = Cohort.read(PEOPLE, regional=path)
    assert cohort.regions == ("Höhe", "b", "c")
    assert np.array_equal(cohort.data[..., 0], EXPECTED, equal_nan=True)
    other = write(tmp_path / "other.csv", "id,x,y\ns3,1,2\ns2,3,4\nJosé,5,6")
    assert Cohort.read(path, regional=other).ids.tolist() == PEOPLE["participant_id"]


def test_workbooks_keep_whole_numbers_as_ids(tmp_path):
    pd.DataFrame({"id": [7, 12], "dx": [1, 0]}).to_excel(
        tmp_path / "people.xlsx", index=False, startrow=2, startcol=1
    )
    cohort = Cohort.read(
        tmp_path / "people.xlsx", regional=write(tmp_path / "v.csv", "id,a,b\n12,1,2\n7,3,4")
    )
    assert (cohort.ids.tolist(), cohort.column("dx").tolist()) == (["7", "12"], ["1", "0"])


def test_one_column_is_not_split(tmp_path):
    people = write(tmp_path / "people.csv", "participant id\nJosé\ns2\ns3")
    assert len(Cohort.read(people, regional=write(tmp_path / "v.csv", CLEAN))) == 3


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (CLEAN.replace(",8,9", ",8"), ["Line 4", "column c"]),
        (CLEAN.replace("2.25", "high"), ["Line 2", "column b", "high"]),
        (CLEAN.replace("2.25", "1_0"), ["Line 2", "1_0"]),
        (CLEAN.replace("2.25", "inf"), ["Line 2", "infinite"]),
        (CLEAN.replace("2.25", "2,25"), ["Line 2", "5 cells"]),
        (CLEAN.replace("s2", '"s2'), ["Line 3", "quotation"]),
        (CLEAN.replace(",c", ",b"), ["More than one column"]),
        ('id,a,b\ns2,"1,234",7', ["decimals or thousands"]),
        ("region,s2,s3\na,1,2\nb,3,4", ["Transpose"]),
        ("", ["empty"]),
    ],
)
def test_faults_are_named(tmp_path, text, named):
    message = refusal(PEOPLE, regional=write(tmp_path / "values.csv", text))
    assert all(part in message for part in ["values.csv", *named]), message


def test_freesurfer_hemispheres_join_without_their_summaries(tmp_path):
    def hemisphere(side, rows):
        header = f"{side}.aparc.thickness\t{side}_cuneus_thickness\t{side}_MeanThickness_thickness\teTIV\n"
        return write(tmp_path / f"{side}.tsv", header + rows)

    tables = [hemisphere("lh", "a\t1\t9\t99\nb\t2\t9\t99"), hemisphere("rh", "b\t4\t9\t99\na\t3\t9\t99")]
    cohort = Cohort.read(sheet("a", "b"), regional=tables)
    assert (cohort.regions, cohort.description.features) == (("lh_cuneus", "rh_cuneus"), ("thickness",))
    assert cohort.data[..., 0].tolist() == [[1, 3], [2, 4]]


@pytest.mark.parametrize(
    "texts",
    [
        {"wide": "id,x__mean,x__sd,y__mean,y__sd\na,1,2,3,4\nb,5,6,7,8"},
        {"long": "id,region,mean,sd\nb,x,5,6\na,x,1,2\na,y,3,4\nb,y,7,8"},
        {
            "longer": "id,roi,measure,value\n"
            + "\n".join(
                f"{'ab'[n // 4]},{'xy'[n // 2 % 2]},{('mean', 'sd')[n % 2]},{n + 1}" for n in range(8)
            )
        },
        {"mean": "id,x,y\na,1,3\nb,5,7", "sd": "id,y,x\nb,8,6\na,4,2"},
        {
            "one site": "id,x__mean,x__sd,y__mean,y__sd\na,1,2,3,4",
            "other": "id,y__mean,y__sd,x__mean,x__sd\nb,7,8,5,6",
        },
    ],
    ids="+".join,
)
def test_every_layout_reads_the_same(tmp_path, texts):
    cohort = Cohort.read(
        sheet("a", "b"), regional=[write(tmp_path / f"{name}.csv", text) for name, text in texts.items()]
    )
    assert (cohort.regions, cohort.description.features) == (("x", "y"), ("mean", "sd"))
    assert cohort.data.ravel().tolist() == list(range(1, 9))


def test_the_label_in_a_regional_table_is_not_a_region(tmp_path):
    values = write(tmp_path / "v.csv", "id,ill,Age,x,y\na,1,70,1,2\nb,0,60,3,4")
    assert Cohort.read(sheet("a", "b", ill=[1, 0]), regional=values).regions == ("x", "y")


def test_a_region_in_another_case_is_the_same_region(tmp_path):
    values = write(tmp_path / "v.csv", "id,region,value\na,Pons,1\na,x,2\nb,PONS,3\nb,x,4")
    assert Cohort.read(sheet("a", "b"), regional=values).data.ravel().tolist() == [1, 2, 3, 4]
