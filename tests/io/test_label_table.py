import pandas as pd
import pytest

from mne_sdejs import read_label_table


def read(folder, text):
    for name in "ab":
        (folder / name).touch()
    (folder / "labels.csv").write_text(text, encoding="utf-8")
    return read_label_table(folder / "labels.csv")


@pytest.mark.parametrize(
    "text",
    [
        "file,label,subject\na,NA,01\nb,None,1\n",
        "\ufeffFile;LABEL;Subject\r\n\r\n a ; NA ;01\r\n;;\r\n.\\b;None;1",
        'My study\n\nsubject\tage\tfile\tlabel\n01\t3\ta\t"NA"\n1\t\tb\tNone\n',
    ],
)
def test_values_stay_as_typed(tmp_path, text):
    assert read(tmp_path, text).iloc[:, :3].to_dict("list") == {
        "file": [tmp_path / "a", tmp_path / "b"],
        "label": ["NA", "None"],
        "subject": ["01", "1"],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,x", "no header"),
        ("file,label", "no rows"),
        ("file,label\n\na,", "line 3 has no label"),
        ("file,label\na,x,y", "line 2 has a cell with no heading"),
        ("file,label\nc,x", "does not exist"),
        ("file,label\na,x\n./a,y", "lines 2 and 3"),
        ("file,label\na,rest\nb,Rest", "spell them alike"),
        ('file,label\na,"x\nb,y', "close the quote"),
    ],
)
def test_error_names_the_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


def test_other_columns_are_kept(tmp_path):
    table = read(tmp_path, "File;Patient;age;site\na;01;31,5;007\nb;2;#DIV/0!;")
    assert list(table) == ["file", "Patient", "age", "site"]
    assert table["Patient"].tolist() == ["01", "2"]
    assert table.fillna(-1)[["age", "site"]].to_numpy().tolist() == [
        [31.5, "007"],
        [-1, -1],
    ]


@pytest.mark.parametrize(
    "save",
    [
        lambda table, path: table.to_csv(path),
        lambda table, path: table.to_csv(path, index_label=False),
        lambda table, path: table.to_csv(path, sep=";", encoding="cp1252", decimal=","),
        lambda table, path: table.to_csv(path, sep="\t", encoding="utf-16"),
        lambda table, path: table.to_excel(path.with_suffix(".xlsx"), startrow=2),
    ],
)
def test_tables_as_programs_save_them(tmp_path, save):
    names = {"file": ["é.edf", "b.edf"], "label": ["geöffnet", "1"], "age": [3.5, 40]}
    for name in names["file"]:
        (tmp_path / name).touch()
    save(pd.DataFrame(names), tmp_path / "labels.csv")
    table = read_label_table(next(tmp_path.glob("labels.*")))
    assert table.to_dict("list") == names | {
        "file": [tmp_path / n for n in names["file"]]
    }


@pytest.mark.parametrize(
    ("label", "encoding"),
    [("покой", "cp1251"), ("zamknięte", "cp1250"), ("患者", "gbk"), ("søvn", "cp1252")],
)
def test_labels_in_the_encoding_of_a_local_windows(tmp_path, label, encoding):
    (tmp_path / "a").touch()
    (tmp_path / "labels.csv").write_text(f"file,label\na,{label}\n", encoding=encoding)
    assert read_label_table(tmp_path / "labels.csv")["label"].tolist() == [label]
