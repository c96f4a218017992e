import pytest

from roadtest.classes.overrides import read_overrides
from roadtest.errors import SettingsError

CLEAN = "scene,class\nmerge,lane_change\nmerge,dense_traffic\n0042,other\nKöln 1.5,obstacles\n"
MEANING = {"merge": ["lane_change", "dense_traffic"], "0042": ["other"], "Köln 1.5": ["obstacles"]}


@pytest.fixture
def read(tmp_path):
    def from_text(text, encoding="utf-8"):
        (tmp_path / "mine.csv").write_bytes(text.encode(encoding))
        return read_overrides(tmp_path / "mine.csv")

    return from_text


def each_line(pattern):
    return "".join(pattern.format(*line.split(",")) + "\n" for line in CLEAN.splitlines())


SAVED = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN,
    "Windows lines": CLEAN.replace("\n", "\r\n"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "semicolons": "\ufeff" + each_line("{};{}").replace("\n", "\r\n"),
    "tabs": each_line("{}\t{}"),
    "quoted": each_line('"{}", "{}"'),
    "padded": each_line(" {} , {} "),
    "empty rows": "\n,\n" + CLEAN.replace("\n", "\n,\n\n"),
    "swapped columns": each_line("{1},{0}"),
    "notes": each_line('{};{};"seen, twice"'),
    "pandas index": "," + CLEAN.strip().replace("\n", "\n7,"),
    "capitals and spaces": CLEAN.replace("scene,class", "Scene,CLASS").replace("lane_change", "Lane change"),
    "file names": CLEAN.replace("merge,l", "data/all/merge.json,l").replace("0042", "0042.BIN"),
    "repeated row": CLEAN + "merge,lane_change\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_the_list_means_the_same_however_it_was_saved(read, form):
    assert read(SAVED[form]) == MEANING


@pytest.mark.parametrize(
    "name",
    [
        "roundabout",
        "Road works",
        "u_turn",
        "cut_out",
        "low_speed",
        "protected_turn",
        "lane_change_left",
        "007",
    ],
)
def test_a_new_name_makes_a_class_as_it_was_first_written(read, name):
    assert read(f"scene,class\na,{name}\nb,{name.upper()}\n") == {"a": [name], "b": [name]}


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("left_turns", "left_turn"),
        ("rigth_turn", "right_turn"),
        ("cut-in", "cut_in"),
        ("ohter", "other"),
        ("vru", "vru_interaction"),
        ("slow_strat", "Slow_start"),
    ],
)
def test_a_likely_typo_makes_no_class(tmp_path, name, meant):
    (tmp_path / "mine.csv").write_text(f"scene,class\na,slow start\nb,{name}\n")
    with pytest.raises(SettingsError, match=f"line 3: .* Did you mean {meant}"):
        read_overrides(tmp_path / "mine.csv", ["Slow_start"])


def test_a_header_alone_overrides_nothing(read):
    assert read("scene,class\n") == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "must start with a row that names the columns scene and class"),
        ("merge,lane_change\n", "It starts with 'merge,lane_change'"),
        ("My classes\n" + CLEAN, "It starts with 'my classes'"),
        ("scene,class,class\na,obstacles,other\n", "once each"),
        ("scene,class\n\na,lane_chnage\n", "line 3: 'lane_chnage' is not a class. Did you mean lane_change"),
        ("scene,class\na,obstacles;lane_change\n", "line 2: .* A row takes one class"),
        ("scene,class\na,obstacles,lane_change\n", "line 2 has more cells than the header"),
        ("scene,class\na,All\n", "line 2: a class cannot be named all"),
        ("scene,class\na\n", "line 2 needs both a scene and a class"),
        ("scene,class\n,obstacles\n", "line 2 needs both a scene and a class"),
        ("scene,class\na,other\na,obstacles\n", "line 3: a cannot be in both other and obstacles"),
        ('scene,class\n"a,obstacles\nb,other\n', "is not valid CSV"),
    ],
)
def test_a_faulty_list_is_refused_with_its_name_and_the_cause(read, text, cause):
    with pytest.raises(SettingsError, match=rf"mine\.csv.*{cause}"):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_refused(read, encoding):
    with pytest.raises(SettingsError, match=r"mine\.csv is not UTF-8"):
        read(CLEAN, encoding)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SettingsError, match=r"gone\.csv cannot be read: No such file"):
        read_overrides(tmp_path / "gone.csv")
