import numpy as np
import pytest
from helpers import refusal, sheet, write

from eigenbrain import Cohort, InputError
from eigenbrain.options.plan import Plan
from eigenbrain.study.design.design import make_design


def table(folder, *ids):
    rows = [f"{name},{n + 1},{n * n}" for n, name in enumerate(ids)]
    return write(folder / "values.csv", "\n".join(["id,a,b", *rows]))


def matrices(folder, *names):
    for number, name in enumerate(names, 1):
        write(folder / f"{name}.csv", f"0,{number},1,1\n{number},0,1,1\n1,1,0,9\n1,1,9,0")


def test_join_is_by_id(tmp_path):
    assert Cohort.read(sheet("b", "a"), regional=table(tmp_path, "a", "b")).data[:, 0, 0].tolist() == [2, 1]


def test_ids_and_labels_are_text(tmp_path):
    people = write(tmp_path / "people.csv", "id,dx\n007,none\n1E3,01\nNA,none\n1000,1\n7,1")
    cohort = Cohort.read(people, regional=table(tmp_path, "7", "1000", "NA", "1E3", "007"), label="dx")
    assert cohort.ids.tolist() == ["007", "1E3", "NA", "1000", "7"]
    assert cohort.column("dx").tolist() == ["none", "01", "none", "1", "1"]
    assert cohort.data[:, 0, 0].tolist() == [5, 4, 3, 2, 1]


@pytest.mark.parametrize("spelling", ["007", "7", "SUB-007"])
def test_other_spellings_match_one_to_one_and_say_so(tmp_path, spelling):
    matrices(tmp_path, "sub-007")
    for options in ({"regional": table(tmp_path, "sub-007")}, {"connectomes": tmp_path / "{id}.csv"}):
        assert "one-to-one" in Cohort.read(sheet(spelling), **options).notes[0]


def test_ambiguous_spellings_stop(tmp_path):
    assert "not one-to-one" in refusal(sheet("sub-007"), regional=table(tmp_path, "007", "7"))


def test_every_missing_and_doubled_file_is_listed(tmp_path):
    matrices(tmp_path, "a_1", "b_1", "b_2")
    message = refusal(sheet("a", "b", "c", "d"), connectomes=tmp_path / "{id}_*.csv")
    assert all(
        part in message for part in ("subject c", "subject d", "b_1.csv", "b_2.csv", "skip_missing=True")
    )
    cohort = Cohort.read(sheet("a", "c"), connectomes=tmp_path / "{id}_*.csv", skip_missing=True)
    assert (cohort.ids.tolist(), [name for name, _ in cohort.excluded]) == (["a"], ["c"])


def test_a_wildcard_does_not_take_a_longer_id(tmp_path):
    matrices(tmp_path, "x_AD1_pet", "x_AD10_pet", "x_nAD1_pet")
    cohort = Cohort.read(sheet("AD1", "nAD1"), connectomes=tmp_path / "*{id}*.csv")
    assert cohort.data[:, 0, 1].tolist() == [1, 3]


def test_bids_sessions_need_no_renaming(tmp_path):
    matrices(tmp_path, *(f"sub-{s}/ses-{v}/sub-{s}_ses-{v}_run-1" for s in ("01", "02") for v in (1, 2)))
    pattern = tmp_path / "{id}" / "ses-*" / "{id}_*.csv"
    assert Cohort.read(
        sheet("sub-01", "sub-02"), connectomes=pattern, person="participant_id"
    ).ids.tolist() == ["sub-01", "sub-01", "sub-02", "sub-02"]
    visits = sheet("sub-01", "sub-01", session=["ses-2", "ses-1"])
    assert Cohort.read(visits, connectomes=pattern, person="participant_id").data[:, 0, 1].tolist() == [2, 1]


def test_a_column_can_name_the_files(tmp_path):
    matrices(tmp_path, "first", "second")
    cohort = Cohort.read(sheet("a", "b", file=["second", "first"]), connectomes=tmp_path / "{file}.csv")
    assert cohort.data[:, 0, 1].tolist() == [2, 1]


def test_repeated_rows_are_never_paired_by_position_where_it_matters(tmp_path):
    cohort = Cohort.read(
        sheet("a", "a", dx=["x", "y"]), regional=table(tmp_path, "a", "a"), person="participant_id"
    )
    with pytest.raises(InputError, match="which scan belongs"):
        cohort.column("dx")


def test_duplicate_ids_and_data_stop_unless_one_person(tmp_path):
    assert "Duplicate ID" in refusal(sheet("a", "a"), regional=table(tmp_path, "a"))
    visits = ("sub-1_ses-1", "sub-1_ses-2")
    assert "Duplicate ID" in refusal(sheet(*visits), regional=table(tmp_path, *visits))
    copies = write(tmp_path / "copies.csv", "id,a,b\nx,1,2\ny,1,2\nz,2,1")
    assert "Duplicate data" in refusal(sheet("x", "y", "z"), regional=copies)
    assert "Duplicate data" in refusal(sheet("x", "y", who=["p", "q"]), regional=copies, person="who")
    assert len(Cohort.read(sheet("x", "y", who=["p", "p"]), regional=copies, person="who")) == 2


def labelled(*labels, **plan):
    return make_design(
        Cohort.from_arrays(np.arange(2.0 * len(labels)).reshape(-1, 2), {"dx": labels}),
        Plan(label="dx", **plan),
    )


def test_label_spellings_are_one_class():
    design = labelled("AD", "ad.", " AD ", "CN", "CN", positive="aD")
    assert (design.counts, design.outcome.positive) == ({"AD": 3, "CN": 2}, 0)


def test_empty_labels_are_left_out_and_need_no_file(tmp_path):
    assert labelled("AD", "", "N/A", "CN", positive="AD").cohort.excluded == (
        ("2", "no label"),
        ("3", "no label"),
    )
    assert len(Cohort.read(sheet("a", "b", dx=["AD", "n/a"]), regional=table(tmp_path, "a"), label="dx")) == 1


def test_two_classes_need_a_positive():
    with pytest.raises(InputError, match=r"AD \(1\), CN \(1\).*positive="):
        labelled("AD", "CN")


def test_a_list_of_ids_without_a_header_loses_nobody(tmp_path):
    assert "header" in refusal(write(tmp_path / "ids.csv", "s1\ns2"), regional=table(tmp_path, "s1", "s2"))


@pytest.mark.parametrize(
    ("column", "in_sheet", "in_files", "kept"),
    [
        ("session", ["1", "2"], ["01", "01"], ["a"]),
        ("session_id", ["ses-M00", "ses-M06"], ["M00", "M12"], ["a"]),
        ("session", ["baseline", "followup"], ["baseline", "baseline"], ["a"]),
        ("session", ["baseline", "baseline"], ["M00", "M00"], ["a", "b"]),
        ("session", ["1", ""], ["1", "2"], ["a", "b"]),
        ("SES", ["3", "1"], ["1", "1"], ["a", "b"]),
    ],
)
def test_a_visit_never_gets_the_only_file_of_another(tmp_path, column, in_sheet, in_files, kept):
    for number, (name, session) in enumerate(zip("ab", in_files)):
        write(tmp_path / f"{name}_ses-{session}.csv", f"x,y\n1.5,{number}.5")
    people = sheet("a", "b", **{column: in_sheet})
    assert Cohort.read(people, regional=tmp_path / "{id}_ses-*.csv", skip_missing=True).ids.tolist() == kept
