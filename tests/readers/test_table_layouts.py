"""Long tables, a table for each scan, and which column of a table holds the IDs."""

import numpy as np
import openpyxl
import pytest
from helpers import refusal, sheet, write

from eigenbrain import Cohort

PEOPLE = sheet("a", "b")


def long_table(folder, header, row):
    rows = [
        row.format(id=name, number=number, value=10 * subject + number, age=60 + subject)
        for subject, name in enumerate("ab")
        for number in (1, 2, 3, 4)
    ]
    return write(folder / "long.csv", "\n".join([header, *rows]))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("id,area,suvr", "{id},p{number},{value}"),
        ("id,index,label,suvr,years", "{id},{number},p{number},{value},{age}"),
        ("id,Gebiet,order,suvr,remark", "{id},p{number},{number}0,{value},fine"),
    ],
)
def test_long_tables_with_other_headings(tmp_path, header, row):
    cohort = Cohort.read(PEOPLE, regional=long_table(tmp_path, header, row))
    assert cohort.regions == ("p1", "p2", "p3", "p4")
    assert cohort.data.tolist() == [[[1], [2], [3], [4]], [[11], [12], [13], [14]]]


def test_patterns_name_the_columns_or_the_regions_of_a_long_table(tmp_path):
    path = long_table(tmp_path, "id,roi,mean,sd,years", "{id},p{number},{value},0.{value},{age}")
    cohort = Cohort.read(PEOPLE, regional=path, columns="mean", drop="p4")
    assert cohort.data.tolist() == [[[1], [2], [3]], [[11], [12], [13]]]
    assert cohort.sheet.numbers("years").tolist() == [60, 61]


def test_hemispheres_and_summaries_in_a_long_table(tmp_path):
    text = "id,region,hemi,value\na,x,lh,1\na,x,rh,2\na,eTIV,,9\nb,x,rh,4\nb,x,lh,3\nb,eTIV,,8"
    cohort = Cohort.read(PEOPLE, regional=write(tmp_path / "v.csv", text))
    assert cohort.regions == ("lh_x", "rh_x")
    assert cohort.data.ravel().tolist() == [1, 2, 3, 4]
    assert cohort.sheet.numbers("eTIV").tolist() == [9, 8]


def test_a_long_table_without_regions_is_not_taken_for_repeated_scans(tmp_path):
    path = long_table(tmp_path, "id,suvr", "{id},{value}")
    assert "names their regions" in refusal(PEOPLE, regional=path, person="participant_id")


def test_repeated_scans_are_not_taken_for_a_long_table(tmp_path):
    path = long_table(tmp_path, "id,phase,x,y", "{id},p{number},{value},0.{value}")
    cohort = Cohort.read(PEOPLE, regional=path, person="participant_id")
    assert cohort.data.shape == (8, 2, 1)


@pytest.mark.parametrize(
    "texts",
    [
        ("x,y\n1,2", "y,x\n4,3"),
        ("subject,x,y\na,1,2", "subject,x,y\nb,3,4"),
        ("name;value\nx;1,0\ny;2,0", "Name;Value\ny;4,0\nx;3,0"),
        ("# Title\n# ColHeaders StructName ThickAvg\nx 1\ny 2", "# ColHeaders StructName ThickAvg\nx 3\ny 4"),
    ],
)
def test_a_table_for_each_scan(tmp_path, texts):
    for name, text in zip("ab", texts):
        write(tmp_path / f"{name}.txt", text)
    cohort = Cohort.read(PEOPLE, regional=tmp_path / "{id}.txt")
    assert cohort.regions == ("x", "y")
    assert cohort.data.ravel().tolist() == [1, 2, 3, 4]


def test_a_fault_in_one_scans_table_names_that_file(tmp_path):
    write(tmp_path / "a.csv", "roi,value\nx,1\ny,2")
    write(tmp_path / "b.csv", "roi,value\nx,3\ny,failed")
    assert f"Line 3 of {tmp_path / 'b.csv'}" in refusal(PEOPLE, regional=tmp_path / "{id}.csv")


def test_files_without_a_row_are_listed_but_other_files_are_not(tmp_path):
    for number, name in enumerate(["s1", "s2", "s3", "s1_confounds", "participants"]):
        write(tmp_path / f"{name}.csv", f"x,y\n{number},2")
    notes = Cohort.read(sheet("s1", "s2"), regional=tmp_path / "{id}.csv").notes
    assert notes == ("Files with no row in the sheet (1): s3.csv.",)


def test_ids_are_never_joined_to_measurements_or_row_numbers(tmp_path):
    people = sheet("1", "2", "3", scan=["n7", "n8", "n9"])
    for text in ("lh.aparc.area,x,y\nn9,1,5\nn8,2,6\nn7,3,7", ",name,x,y\n1,n9,1,5\n2,n8,2,6\n3,n7,3,7"):
        path = write(tmp_path / "v.csv", text)
        assert 'id="scan"' in refusal(people, regional=path, skip_missing=True)
        assert Cohort.read(people, regional=path, id="scan").data[:, 0, 0].tolist() == [3, 2, 1]


def test_a_count_in_both_files_is_no_id_if_the_real_ids_disagree(tmp_path):
    people = {"ID": [1, 2, 3], "code": ["n7", "n8", "n9"]}
    assert 'id="code"' in refusal(
        people, regional=write(tmp_path / "v.csv", "ID,code,x\n1,n8,1\n2,n9,2\n3,n7,3")
    )
    assert (
        len(Cohort.read(people, regional=write(tmp_path / "v.csv", "ID,code,x\n2,n8,1\n3,n9,2\n1,n7,3"))) == 3
    )


@pytest.mark.parametrize(
    "text", ["Nr,subject\n1,b\n2,a", ",X,dx,subject\n7,1,AD,b\n3,2,CN,a", ",name\n0,b\n1,a"]
)
def test_row_numbers_in_the_sheet_are_passed_over(tmp_path, text):
    values = write(tmp_path / "v.csv", "u,v,id\n1,2,a\n3,4,b")
    assert np.array_equal(Cohort.read(write(tmp_path / "p.csv", text), regional=values).data[:, 0, 0], [3, 1])


def test_a_hidden_worksheet_is_passed_over(tmp_path):
    book = openpyxl.Workbook()
    for page, value in ((book.active, 9), (book.create_sheet(), 1)):
        page.append(["id", "x", "y"])
        page.append(["a", value, 2])
    book.worksheets[0].sheet_state = "hidden"
    book.active = 1
    book.save(tmp_path / "v.xlsx")
    assert Cohort.read(sheet("a"), regional=tmp_path / "v.xlsx").data.ravel().tolist() == [1, 2]


def test_a_wildcard_stands_for_several_tables(tmp_path):
    write(tmp_path / "aparc_lh.csv", "participant_id,lh_cuneus\na,2.5")
    write(tmp_path / "aparc_rh.csv", "participant_id,rh_cuneus\na,2.6")
    cohort = Cohort.read(sheet("a"), regional=tmp_path / "aparc_*.csv")
    assert dict(zip(cohort.regions, cohort.data.ravel())) == {"lh_cuneus": 2.5, "rh_cuneus": 2.6}
    assert "no such file" in refusal(sheet("a"), regional=tmp_path / "aseg_*.csv")
