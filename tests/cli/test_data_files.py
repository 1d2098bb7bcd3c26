"""Files as people have them, from training to prediction."""

import os
import re
import shutil
import tomllib

import h5py
import numpy as np
import pytest

SMALL = ("particles.count=8", "solver.until=0.01", "output.frames=2")


@pytest.fixture(autouse=True)
def _with_files(tmp_path, root):
    shutil.copytree(root / "tests/cases/files", tmp_path, dirs_exist_ok=True)


def train(rhoflow, file, *settings, status=0):
    """Returns what the program said."""
    return rhoflow(
        *rhoflow.run_words(*SMALL, f"data.file={file}", *settings), "--force", status=status
    ).stderr


def stored(rhoflow, prefix=""):
    """The rows of the last run, without the bias and with the target last."""
    with h5py.File(rhoflow.folder / "out.h5") as file:
        return np.column_stack([file[f"data/{prefix}inputs"][:, :-1], file[f"data/{prefix}targets"]]).tolist()


def fitted(rhoflow):
    with h5py.File(rhoflow.folder / "out.h5") as file:
        return pytest.approx(file["function/train"][-1])


def predict(rhoflow, file, *settings):
    words = (word for setting in settings for word in ("--set", setting))
    return [float(line) for line in rhoflow("predict", "out.h5", file, *words).stdout.split()[1:]]


def write(rhoflow, name, text):
    (rhoflow.folder / name).write_text(text)
    return name


def advice(message, *keys):
    """The first setting of each key that the message offers."""
    return [re.search(rf'{key} = (\[.*?\]|".*?")', message)[0] for key in keys]


def test_names_that_are_numbers_are_matched_in_later_files(rhoflow):
    write(rhoflow, "test.csv", "y,600,500,400\n7,3,2,1\n")
    train(rhoflow, "numeric-names/train.csv", "data.header=true", "data.test_file=test.csv")
    assert stored(rhoflow, "test_") == [[1, 2, 3, 7]]
    assert predict(rhoflow, "numeric-names/reordered.csv") == pytest.approx(fitted(rhoflow).expected[:2])


@pytest.mark.parametrize(
    ("file", "settings"), [("decimal-mark/train.csv", ["data.decimal=,"]), ("shown.csv", [])]
)
def test_the_decimal_mark_holds_for_later_files(rhoflow, file, settings):
    write(rhoflow, "shown.csv", "km;y\n1500;3,5\n2000;4\n")
    write(rhoflow, "t.csv", "km;y\n1.500;3")
    later = ["output.points_file=decimal-mark/new.csv", "data.test_file=t.csv"]
    train(rhoflow, file, *settings, *later)
    assert stored(rhoflow, "test_") == [[1500, 3]]
    with h5py.File(rhoflow.folder / "out.h5") as file:
        assert list(file["kernels/points"][:, 0]) == [1500, 2500]
    thousands, small = write(rhoflow, "a.csv", "km\n1500\n2500\n"), write(rhoflow, "b.csv", "km\n1.5\n2.5\n")
    assert predict(rhoflow, "decimal-mark/new.csv") == predict(rhoflow, thousands) != predict(rhoflow, small)
    assert predict(rhoflow, "decimal-mark/new.csv", "data.decimal=.") == predict(rhoflow, small)
    assert "cannot change" in rhoflow("predict", "out.h5", small, "--set", "seed=1", status=2).stderr


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("1.5,2,9\n3,5,7\n", []),
        ("oak,9,1.5,2\nelm,7,3,5\n", ["data.ignore=1", "data.target=2"]),
        ("0,1,9\n3,5,7\n", ["data.header=false"]),
        ("2019,2020,2021\n1,2,9\n3,5,7\n", ["data.header=true"]),
        ("Cars,sorted,here\na,b,y\n1,2,9\n3,5,7\n", ["data.skip_lines=1"]),
        ("a;b;y\n1,234;2;9\n3;5;7\n", ["data.decimal=,"]),
        ("9 1:1.5\n7 3:2\n", []),
    ],
)
def test_a_run_reads_its_training_file_and_a_copy_and_runs_again(rhoflow, text, settings):
    train(
        rhoflow, write(rhoflow, "a.txt", text), *settings, f"data.test_file={write(rhoflow, 'b.txt', text)}"
    )
    assert stored(rhoflow, "test_") == (rows := stored(rhoflow))
    assert predict(rhoflow, "a.txt") == predict(rhoflow, "b.txt") == fitted(rhoflow)
    with h5py.File(rhoflow.folder / "out.h5") as file:
        write(rhoflow, "again.toml", file["config"].asstr()[()])
    rhoflow("run", "again.toml", "-o", "out.h5", "--force")
    assert stored(rhoflow, "test_") == rows


def test_the_training_files_keys_cost_a_plain_file_no_row(rhoflow):
    text = "Title\na;b;y\n1,5;2;9\n3;5;7\n"
    train(rhoflow, write(rhoflow, "a.csv", text), "data.skip_lines=1", "data.header=true", "data.delimiter=;")
    for plain in ("1.5,2\n3,5\n", "b,a\n2,1.5\n5,3\n"):
        assert predict(rhoflow, write(rhoflow, "b.csv", plain)) == fitted(rhoflow)


def test_a_test_files_doubt_names_no_key_that_would_cost_the_training_file_a_row(rhoflow):
    write(rhoflow, "b.csv", "0,1,2\n1.5,2,9\n")
    message = train(rhoflow, write(rhoflow, "a.csv", "1.5,2,9\n3,5,7\n"), "data.test_file=b.csv", status=2)
    assert "b.csv, line 1" in message and "data.header" not in message


def test_text_after_gzip_data_is_refused(rhoflow):
    assert "other bytes follow" in train(rhoflow, "formats/appended.csv.gz", status=2)


def test_a_target_of_text_leads_to_classification(rhoflow):
    message = train(rhoflow, "formats/text-target.csv", status=2)
    assert "data.ignore" not in message
    assert '2 inputs and the target "kind"' in train(
        rhoflow, "formats/text-target.csv", *advice(message, "flow.loss")
    )
    assert [row[-1] for row in stored(rhoflow)] == [1, -1, 1, -1]

    write(rhoflow, "a.csv", "who,x,kind\nann,1,oak\nbob,2,elm\ncy,3,ash\ndi,4,elm\n")
    train(rhoflow, "a.csv", *advice(train(rhoflow, "a.csv", status=2), "flow.loss", "data.ignore"))
    assert labels(rhoflow) == ["oak", "elm", "ash", "elm"]


SOFTMAX, DROP = "flow.loss=softmax", "data.missing=drop"


def labels(rhoflow, prefix=""):
    """Those of the last run's rows, under the softmax loss."""
    with h5py.File(rhoflow.folder / "out.h5") as file:
        return list(file["data/classes"].asstr()[()][file[f"data/{prefix}targets"][()].argmax(1)])


def labelled(rhoflow, cells, declared=None, name="a.txt"):
    """A table whose last column has these cells: CSV, or ARFF if that column's type is declared."""
    header = f"@relation r\n@attribute x real\n@attribute kind {declared}\n@data" if declared else "x,kind"
    return write(rhoflow, name, header + "".join(f"\n{k}.5,{cell}" for k, cell in enumerate(cells)))


@pytest.mark.parametrize("name", ["formats/class-none.csv", "formats/class-none.arff"])
def test_none_is_a_class(rhoflow, name):
    for settings in (advice(train(rhoflow, name, status=2), "flow.loss"), [SOFTMAX, DROP]):
        train(rhoflow, name, *settings, f"data.test_file={name}")
        assert labels(rhoflow) == labels(rhoflow, "test_") == ["none", "severe", "mild"] * 2


@pytest.mark.parametrize(
    ("cells", "declared", "settings"),
    [
        (["None", "missing", "null", "INF"], None, []),
        (["-"] * 300 + ["+"], None, []),
        (["NA", "EU", "-"], None, ['data.classes=["EU", "NA", "-"]']),
        (["1"] * 300 + ["none", "3+"], None, ['data.classes=["none", 1, "3+"]']),
        (["+", "-"], "{+,-}", []),
        (["1", "NA", "-", "."], "{1,NA,-,.}", []),
        (["NA", "-", "oak"], "string", []),
    ],
)
def test_a_label_that_is_a_word_or_declared_or_listed_is_kept(rhoflow, cells, declared, settings):
    test = f"data.test_file={labelled(rhoflow, cells[1:2], name='b.txt')}"
    train(rhoflow, labelled(rhoflow, cells, declared), SOFTMAX, DROP, test, *settings)
    assert labels(rhoflow) == cells and labels(rhoflow, "test_") == cells[1:2]


@pytest.mark.parametrize(
    ("cell", "declared"), [("", None), ("?", None), ("NA", None), ("NULL", None), ("-", None), ("?", "{a,b}")]
)
def test_a_missing_label_is_still_missing(rhoflow, cell, declared):
    file = labelled(rhoflow, ["b", cell, "a"], declared)
    message = train(rhoflow, file, SOFTMAX, status=2)
    assert "has no label" in message and ("data.classes" in message) == (cell not in ("", "?"))
    train(rhoflow, file, SOFTMAX, DROP)
    assert labels(rhoflow) == ["b", "a"]


def test_no_class_is_lost_or_made_up_in_silence(rhoflow):
    assert "list every class" in train(rhoflow, labelled(rhoflow, ["1", "2", "none"]), SOFTMAX, status=2)
    assert "not declare" in train(rhoflow, labelled(rhoflow, ["a", "b", "B"], "{a,b}"), SOFTMAX, status=2)
    assert "declared value" in train(rhoflow, labelled(rhoflow, ["1", "none"], "{1,none}"), DROP, status=2)
    file = write(rhoflow, "a.csv", "x,z,kind\n1,2,oak\n3,,elm\n5,6,ash\n")
    assert 'every row with the label "elm"' in train(rhoflow, file, SOFTMAX, DROP, status=2)
    train(rhoflow, file, SOFTMAX, DROP, 'data.classes=["oak", "ash"]')
    write(rhoflow, file, "kind,x,z\noak,1,2\nelm,3,4\nash,5,6\n")
    train(rhoflow, file, SOFTMAX, *advice(train(rhoflow, file, SOFTMAX, status=2), "data.target"))
    assert labels(rhoflow) == ["oak", "elm", "ash"]


@pytest.mark.parametrize("targets", ["1,0,0\n0,1,0\n0,0,1\n", "0\n1\n2\n"])
def test_unnamed_columns_of_classes_must_be_those_of_training(rhoflow, targets):
    inputs = write(rhoflow, "x.csv", "0.5\n1.5\n2.5\n")
    keys = [SOFTMAX, f"data.target_file={write(rhoflow, 'y.csv', targets)}", f"data.test_file={inputs}"]
    keys.append("data.test_target_file=t.csv")
    write(rhoflow, "t.csv", "1,0\n0,1\n1,0\n")
    assert "its 2 columns have no names" in train(rhoflow, inputs, *keys, status=2)
    write(rhoflow, "t.csv", "0,0,1\n0,1,0\n0,0,1\n")
    train(rhoflow, inputs, *keys)
    assert labels(rhoflow, "test_") == ["2", "1", "2"]


@pytest.mark.parametrize(
    ("header", "settings", "row"),
    [
        ("a,b,u,v", ["data.target=[3, 4]"], [5, 6, 7, 8]),
        ("a,b,u,v", ["data.target=[4, 2]", "data.ignore=1"], [7, 8, 6]),
        ("a,b,u,v", ["data.target=2"], [5, 7, 8, 6]),
        ("a,3,u,v", ["data.target=[3, 4]", "data.header=true"], [5, 7, 6, 8]),
    ],
)
def test_a_target_goes_by_position_unless_a_name_is_that_number(rhoflow, header, settings, row):
    write(rhoflow, "b.csv", ",".join(reversed(header.split(","))) + "\n8,7,6,5\n")
    ignores = "data.ignore=1" in settings  # That is a position in the test file too.
    file = write(rhoflow, "a.csv", f"{header}\n5,6,7,8\n")
    train(rhoflow, file, *settings, f"data.test_file={file if ignores else 'b.csv'}")
    assert stored(rhoflow) == stored(rhoflow, "test_") == [row]


@pytest.mark.parametrize("target", ["5", "[3, 5]", '[3, "u"]', "[3, 1]"])
def test_a_position_that_gives_no_new_target_is_refused(rhoflow, target):
    file = write(rhoflow, "a.csv", "a,b,u,v\n5,6,7,8\n")
    assert "column" in train(rhoflow, file, f"data.target={target}", "data.ignore=a", status=2)


def test_a_last_column_of_row_numbers_is_ambiguous(rhoflow):
    settings = advice(train(rhoflow, "formats/id-last.csv", status=2), "data.target", "data.ignore")
    assert '3 inputs and the target "y"' in train(rhoflow, "formats/id-last.csv", *settings)
    assert '4 inputs and the target "id"' in train(rhoflow, "formats/id-last.csv", "data.target=id")
    for numbers in (range(101, 107), [3, 9, 0, 4, 7, 1, 8, 2, 6, 5]):
        write(rhoflow, "a.csv", "".join(f"0.5,{k % 3},{k}\n" for k in numbers))
        assert "data.target" in train(rhoflow, "a.csv", status=2)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("true-false.csv", [[0.5, 1, 1], [1.5, 0, 2], [2.5, 1, 3]]),
        ("table.arff", [[k + 0.5, float(f"0.{k}"), k * k] for k in range(1, 13)]),
        ("nominal-input.arff", [[1, 0, 1.5, 0.2], [0, 1, 2.5, 0.9], [0, 1, 0.5, 0.4]]),
        ("table.svm", [[0.5, 0, 2, 1.5], [1, 0.25, 1, -0.5], [-1, 4, 0.5, 2], [2, 1, 3, 0.25]]),
    ],
)
def test_ordinary_files_are_read(rhoflow, name, rows):
    train(rhoflow, f"formats/{name}")
    assert stored(rhoflow) == rows
    assert predict(rhoflow, f"formats/{name}") == fitted(rhoflow)


@pytest.mark.parametrize(
    "command", [("limit", "--accuracy", 0.5), ("sweep", "--over", "seed=1,2"), ("anneal", "--decays", "9,8")]
)
def test_every_command_names_a_target_that_no_key_does(rhoflow, command):
    words = rhoflow.run_words(*SMALL, "data.file=formats/true-false.csv", output="out")[1:]
    assert rhoflow(command[0], *words, *command[1:]).stderr.count('2 inputs and the target "y"') == 1


def test_true_and_false_are_two_classes_in_any_letter_case(rhoflow):
    write(rhoflow, "a.csv", "x,wet\n1,TRUE\n2,false\n3,True\n")
    train(rhoflow, "a.csv", "flow.loss=logistic", 'data.classes=["false", "true"]')
    assert stored(rhoflow) == [[1, 1], [2, -1], [3, 1]]


def test_rows_with_missing_values_are_dropped_on_request(rhoflow):
    settings = advice(train(rhoflow, "formats/missing.data", status=2), "data.missing")
    assert "drops 1 of the 4 rows" in train(rhoflow, "formats/missing.data", *settings)
    assert stored(rhoflow) == [[1, 20, 3.5], [3, 25, 5], [4, 31, 7.5]]
    first, second, *rest = predict(rhoflow, "formats/missing.data")
    assert np.isnan(second) and [first, *rest] == fitted(rhoflow)

    inputs, targets = (
        write(rhoflow, "x.csv", "a,b\n1,2\n,4\n5,6\n7,8\n"),
        write(rhoflow, "y.csv", "9\n8\nNA\n6"),
    )
    train(rhoflow, inputs, f"data.target_file={targets}", *settings)
    assert stored(rhoflow) == [[1, 2, 9], [7, 8, 6]]
    with h5py.File(rhoflow.folder / "out.h5") as file:
        assert list(file["data/rows"]) == [0, 3]


@pytest.mark.parametrize("key", ["particles.file", "teacher.file", "output.points_file"])
@pytest.mark.parametrize("rows", ["1,NA\n", "1,oak\n", "1,2\n3\n", '"1,234",2\n'])
def test_an_error_in_a_file_without_keys_names_none(rhoflow, key, rows):
    write(rhoflow, "p.csv", ("x1,x2\n" if "points" in key else "inner_1,outer\n") + rows)
    message = rhoflow(*rhoflow.run_words("data.dim=2", f"{key}=p.csv"), status=2).stderr
    assert "p.csv, line" in message and not re.search(r" data\.\w", message)


def test_export_never_replaces_an_input(rhoflow):
    table = rhoflow.folder / "formats/true-false.csv"
    before = table.read_bytes()
    train(rhoflow, table)
    (rhoflow.folder / "link.csv").symlink_to(table)
    for name in (table, "link.csv"):
        assert "input of this run" in rhoflow("export", "out.h5", name, "--force", status=2).stderr
    assert table.read_bytes() == before


def test_a_folder_that_is_not_utf8_gives_an_output_that_opens_and_runs_again(rhoflow):
    folder = rhoflow.folder / os.fsdecode(b"caf\xe9 100%41")
    (rhoflow.folder / "formats").rename(folder)
    train(rhoflow, folder / "true-false.csv")
    rhoflow("resume", "out.h5", "--until", 0.02)
    with h5py.File(rhoflow.folder / "out.h5") as file:
        text = file["config"].asstr()[()]
    assert tomllib.loads(text)["data"]["file"].endswith("/caf%E9 100%2541/true-false.csv")
    rhoflow("run", write(rhoflow, "again.toml", text), "-o", "again.h5")
