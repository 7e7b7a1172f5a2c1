"""Delimited and Parquet files as people save them, bad ones, and the counts on River's Phishing data."""

import bz2
import gzip
import lzma
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from replaying import played, replayed, rows_of, save
from river import datasets, linear_model, preprocessing

import drifbench
from drifbench import InputError
from drifbench.tables import features, kept, table_file, text

CLEAN = "price,demand,label\n0.25,1200.5,up\n-1.5,3,down\n2,1500,down\n"
POINTS, LABELS = [[0.25, 1200.5], [-1.5, 3], [2, 1500]], [1, 0, 0]
FRAME = pd.DataFrame(POINTS, columns=["price", "demand"]).assign(label=["up", "down", "down"])


@pytest.fixture
def small_pieces(monkeypatch):
    """Every row or so is a batch of its own."""
    for name, size in (("FIRST_PIECE", 5), ("PIECE", 5), ("PIECE_PER_COLUMN", 0)):
        monkeypatch.setattr(text, name, size)


def zipped(**members):
    def write(path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return write


def column(name, cells):
    """A file with this feature, and two labels in turn."""
    return f"{name},label\n" + "".join(f"{cell},{row % 2}\n" for row, cell in enumerate(cells))


def labelled(labels):
    return "a,label\n" + "".join(f"0.5,{label}\n" for label in labels)


SAVED = {
    "clean": CLEAN,
    "excel": "\ufeff" + CLEAN.replace("\n", ",,\r\n") + ",,,,\r\n",
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned": CLEAN.replace(",", "    "),
    "european": "prix é;demand;label\n0,25;1.200,5;up\n-1,5;3;down\n2;1.500;down\n".encode("cp1252"),
    "quoted decimal commas": 'a,b,label\n"0,25","1 200,5",up\n"−1,5",3,down\n2,1500,down',
    "thousands": 'a,b,label\n0.25,"1,200.5",up\n-1.5,3,down\n2,"1,500",down',
    "typed": "price, demand, LABEL \n\n+.25, 1.2005e3, Up\n  \n-1.5, 3, down \n2, 1500, DOWN,\n",
    "titled": "Demand by label\nExported Monday, 9:00\n,,\n" + CLEAN,
    "wrapped header": CLEAN.replace("price", '"price;\nin euros"'),
    "target first": "label,a,b\n1,0.25,1200.5\n-1,-1.5,3\n-1.0,2,1500\n",
    "larger number": "a,b,label\n0.25,1200.5,10\n-1.5,3,9\n2,1500,9\n",
    "r": '"price" "demand" "label"\n"1" 0.25 1200.5 "up"\n"2" -1.5 3 "down"\n"3" 2 1500 "down"\n',
    "pandas": FRAME.to_csv,
    "numpy": lambda path: np.savetxt(path, np.c_[POINTS, LABELS], header="a b label"),
    "parquet": FRAME.to_parquet,
    "parquet with an index": FRAME.set_axis([7, 3, 5]).astype({"label": "category"}).to_parquet,
    "parquet with booleans": FRAME.assign(label=[True, False, False]).to_parquet,
}


@pytest.mark.parametrize("saved", SAVED)
def test_files_are_read_as_people_save_them(saved):
    assert played(SAVED[saved]) == (POINTS, LABELS)


@pytest.mark.parametrize("saved", [name for name in SAVED if name != "target first"])
def test_the_header_is_found_without_the_name_of_the_target(saved):
    assert played(SAVED[saved], "target=-1") == (POINTS, LABELS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("data.csv.gz", gzip.compress(CLEAN.encode())),
        ("data.csv.bz2", bz2.compress(CLEAN.encode())),
        ("data.csv.xz", lzma.compress(CLEAN.encode())),
        ("data.csv.zst", pa.compress(CLEAN.encode(), "zstd", asbytes=True)),
        ("DATA.ZIP", zipped(**{"d/": "", "d/a.csv": CLEAN, "__MACOSX/d/._a.csv": "\0", "README.txt": "Hi"})),
        ("parquet.zip", zipped(a=FRAME.to_parquet())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_packed_file_is_unpacked(name, content):
    assert played(content, name=name) == (POINTS, LABELS)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("two.zip", zipped(**{"train.csv": CLEAN, "test.csv": CLEAN}), "holds 2 files: train.csv, test.csv"),
        ("none.zip", zipped(), "holds no data file"),
        ("text.zip", CLEAN, "cannot read the file"),
        ("cut.xz", lzma.compress(CLEAN.encode())[:-20], "cannot read the file"),
        ("cut.gz", gzip.compress(CLEAN.encode())[:-20], "cannot read the file"),
        ("data.tar.gz", gzip.compress(bytes(512)), "unpack it"),
    ],
    ids=range(6),
)
def test_a_bad_archive_is_refused(name, content, message):
    with pytest.raises(InputError, match=message):
        played(content, name=name)


def test_options():
    dated = "day,id,a,label\nMonday,x7,TRUE,up\nTuesday,x8,false,down\n"
    assert played(dated, "target=label, ignore=(Day, id), positive=down") == ([[1], [0]], [0, 1])
    assert played(pd.DataFrame([[7, 0], [8, 1]]).to_csv, "target=1") == ([[7], [8]], [0, 1])
    doubtful = "a;label\n1,234;0\n5;1\n"
    assert played(doubtful, "target=label, decimal=','") == ([[1.234], [5]], [0, 1])
    assert played(doubtful, "target=label, decimal='.', positive=0") == ([[1234], [5]], [1, 0])


def test_text_in_parquet_follows_the_decimal_mark():
    texts = pd.DataFrame(
        {"a": pd.array(["1.234", "2.500"], pd.ArrowDtype(pa.large_string())), "label": [0, 1]}
    )
    assert played(texts.to_parquet, "target=label, decimal=','") == ([[1234], [2500]], [0, 1])


@pytest.mark.parametrize("name", ["saved.csv", "saved.parquet"])
def test_a_saved_stream_is_replayed_as_it_was(name, cli):
    assert cli("stream", "random-drift(delta=1e-3)", "--steps", 300, "--out", name)[0] == 0
    original = drifbench.stream("random-drift(delta=1e-3)", steps=300).filter(regex="^[xy]")
    for spec in (f"replay(path={name}, target=y)", f"replay(path={name})"):
        pd.testing.assert_frame_equal(drifbench.stream(spec).filter(regex="^[xy]"), original)


@pytest.mark.parametrize("header", ["", ", header=False"])
@pytest.mark.parametrize(
    ("content", "target", "points", "labels"),
    [
        (
            "5.1,3.5,setosa\n7,3.2,virginica\n6.4,3,versicolor\n\n",
            -1,
            [[5.1, 3.5], [7, 3.2], [6.4, 3]],
            [0, 2, 1],
        ),
        ("p,x,s\ne,x,y\ne,b,s\n", 0, [["x", "s"], ["x", "y"], ["b", "s"]], [1, 0, 0]),
        ("1,2,3\n4,5,6\n", 2, [[1, 2], [4, 5]], [0, 1]),
        ("39, State-gov, <=50K\n50, ?, >50K\n", -1, [[39, "State-gov"], [50, None]], [0, 1]),
        (
            "|1x3 Cross validator\n1, 2, >50K.\n3, 4, >50K\n5, 6, <=50K\n",
            -1,
            [[1, 2], [3, 4], [5, 6]],
            [1, 1, 0],
        ),
        ("?,,1,\n2,3,0,\n", -1, [[None, None], [2, 3]], [1, 0]),
        ("  1.5   2  1\n 10.5  12  0\n", -1, [[1.5, 2], [10.5, 12]], [1, 0]),
    ],
    ids=range(7),
)
def test_a_file_without_a_header_keeps_its_first_row(content, target, points, labels, header):
    assert played(content, f"target={target}{header}") == (points, labels)


def test_columns_by_place():
    source = replayed("7,1,0.5,a\n8,2,0.6,b\n", "header=False, target=-1, ignore=0, nominal=(1,)")
    assert (source.features, source.nominal) == (("x1", "x2"), {0: ("1", "2")})


def test_a_first_row_that_may_be_names_or_data_is_not_guessed():
    years = "2019,2020,label\n" + "1,2,up\n3,4,down\n" * 30
    with pytest.raises(InputError, match="header=True or header=False"):
        replayed(years, "target=-1")
    for options in ("target=-1, header=True", "target=label"):
        assert replayed(years, options).features == ("2019", "2020")


@pytest.mark.parametrize(
    ("data", "labels", "options"),
    [
        ("0.25 1200.5\n-1.5 3\n2 1500\n", "1\n0\n0\n", ""),
        ("0.25,1200.5\n-1.5,3\n2,1500\n", "went up\nwent down\nwent down", "header=False"),
        ("0.25,1200.5\n7,7\n-1.5,3\n2,1500\n", "1\n?\n0\n0\n", ""),
        (FRAME[["price", "demand"]].to_csv, FRAME["label"].to_csv, ""),
        (FRAME[["price", "demand"]].to_parquet, "id,label\n1,up\n2,down\n3,down\n", "target=label"),
    ],
    ids=range(5),
)
def test_labels_in_a_second_file(data, labels, options, small_pieces):
    save("data.labels", labels)
    assert played(data, f"labels=data.labels, {options}") == (POINTS, LABELS)


@pytest.mark.parametrize("count", [2, 7])
def test_each_row_needs_its_label(count):
    save("data.labels", "".join(f"{row % 2}\n" for row in range(count)))
    with pytest.raises(InputError, match=f"there are 3 rows, but {count} labels in data.labels"):
        replayed("1 2\n3 4\n5 6\n", "labels=data.labels")


def test_classes_are_numbered_in_order():
    assert played(labelled([10, 9, -1, "9.0"]))[1] == [2, 1, 0, 1]
    assert played(labelled(["sky", "Brick", "path", "SKY"]))[1] == [2, 0, 1, 2]
    assert played(labelled(["sky", "brick", "path"]), "target=label, positive=path")[1] == [0, 0, 1]
    assert played(labelled(["a", "A", "NA"]), "target=label, nominal=label")[1] == [1, 0, 2]
    assert played(labelled([0.5, 1.5, 1] * 3))[1] == [0, 2, 1] * 3
    assert replayed(labelled([*range(1000)] * 2)).classes == 1000
    assert replayed(labelled([*range(1001)] * 2), "target=label, positive=7").classes == 2


def test_words_are_nominal_and_gaps_are_missing_values(small_pieces):
    content = "size,region,a,a,label\n,?,1,?,up\nNA,US,NaN,2,down\n3,EU,4,5,?\n4,EU,na,6,up\n5,7,1,,up\n"
    source = replayed(content + "6,NA,1,1,down\n")
    assert source.features == ("size", "region", "a", "a.1")
    assert source.nominal == {1: ("7", "EU", "NA", "US")}
    points = [
        [None, None, 1, None],
        [None, "US", None, 2],
        [4, "EU", None, 6],
        [5, "7", 1, None],
        [6, "NA", 1, 1],
    ]
    assert rows_of(source) == (points, [1, 0, 1, 1, 0])
    assert source.summary() == (
        "data.csv: 5 rows, 3 numeric and 1 nominal features, 7 missing values, 2 classes (down, up); "
        "the target is column label; 1 row without a label left out"
    )


def test_parquet_has_nominal_and_missing_values():
    frame = FRAME.assign(price=[1, None, 2], demand=pd.Categorical(["low", "high", None]))
    assert played(frame.to_parquet) == ([[1, "low"], [None, "high"], [2, None]], LABELS)


@pytest.mark.parametrize("cells", [["10-19", "20-29"], ["9E", "AA"], ["A11", "A12"], ["1st", "2nd"]])
def test_words_may_have_digits(cells):
    assert replayed(column("a", cells * 2)).nominal == {0: tuple(cells)}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "1,2\n", "row 5 has 2 cells, but there are 3 columns"),
        (CLEAN + "1,5,2,5,up\n", "row 5 has 5 cells, but there are 3 columns"),
        (CLEAN + "Total,2703.5,\n", "column price, row 5: 'Total' is not a number"),
        ("Title\n\n" + CLEAN + "$1,2,up\n", r"column price, row 7: '\$1' is not a number.*ignore=price"),
        (CLEAN + "1,inf,up\n", "column demand, row 5: 'inf' is not a number"),
        (CLEAN + '1,"2,5",up\n', "column demand, row 5: '2,5' is not a number"),
        (CLEAN + '1,"2,up\n', "a quote in row 5 is not closed"),
        (column("a", ["oops", 1, 2]), "column a, row 2: 'oops' is not a number.*nominal=a"),
        (column("a", ["-"] * 300 + [1.5, 2.5]), "column a, row 2: '-' is not a number"),
        (column("a", [0, 1] * 5 + ["l", "O", "o"]), "column a, row 12: 'l' is not a number"),
        (column("a", ["5 kg", "7 kg"] * 9), "column a, row 2: '5 kg' is not a number"),
        (column("a", ["$5", "-$7.50"] * 9), r"column a, row 2: '\$5' is not a number"),
        (
            column("id", [f"u{row}" for row in range(12)]),
            "column id holds words that are nearly all.*ignore=id",
        ),
        (
            column("day", ["31/12/2024"] * 9),
            "column day holds dates, such as '31/12/2024' in row 2.*ignore=day",
        ),
        (labelled([0, 1, 0, "l", 1]), "column label, row 5: 'l' is a word among labels"),
        (labelled([0.31, 2.7, 1.5, 4]), "column label looks continuous"),
        (labelled([row % 20 / 8 for row in range(200)]), "column label looks continuous"),
        (labelled([row % 60 * 37 for row in range(200)]), "column label looks continuous"),
        (labelled([f"u{row}" for row in range(40)]), "column label is no column of classes"),
        (labelled([*range(1001)] * 2), "over 1,000 classes"),
        ('a,label\n7,0\n"1,234",1\n', "column a, row 3: '1,234' can be read in two ways.*decimal="),
        ("a;label\n1.234;0\n7;1\n", "column a, row 2: '1.234' can be read in two ways"),
        (CLEAN.replace("label", "labels"), r"there is no column label. Did you mean labels\?"),
        (CLEAN.partition("\n")[2], "header=False.*target=-1"),
        ("label,x\nother,y\nlabel,y\nother,x\n", "header=False.*target=-1"),
        (CLEAN.replace("price", "label"), "2 columns are called label"),
        (CLEAN.replace("demand", ""), "column 2 has values but no name"),
        (CLEAN.replace("up", "down"), "holds only 'down'"),
        ("label\n0\n1\n", "needs a column of features"),
        ("a,label\n", "no rows"),
        ("+1 1:0.5 3:1\n-1 1:0.2 2:1\n", "LIBSVM"),
        ("\f\n\u2028 \n", "the file is empty"),
        ("", "the file is empty"),
        (CLEAN.encode("utf-16"), "save it as CSV UTF-8"),
        (b"PAR1 and no more", "cannot read the file"),
        (FRAME.assign(price=pd.Timestamp(2020, 1, 1)).to_parquet, "column price holds dates"),
        (FRAME.assign(price=[[1], [2], [3]]).to_parquet, "column price holds values of the type list"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_place(content, message):
    with pytest.raises(InputError, match=message):
        played(content)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("replay(path=data.csv)", "target=NAME; it has price, demand, label"),
        ("replay(path=data.csv, target=label, positive=yes)", "positive must be one of the labels: down, up"),
        ("replay(path=nothing.csv, target=label)", "Cannot read nothing.csv"),
        ("replay(path=data.csv, target=down)", "there is no column down"),
        ("replay(path=data.csv, target=3)", "the places are 0 to 2"),
        ("replay(path=bare.csv)", "target=-1 for the last"),
        ("replay", "needs a value for path"),
    ],
)
def test_bad_parameters_exit_with_status_2(spec, message, cli, write):
    write("data.csv", CLEAN)
    write("bare.csv", "0.5,1\n0.2,0\n0.7,1\n")
    status, _, error = cli("run", "-a", spec, "--inline")
    assert (status, message in " ".join(error.split())) == (2, True), error


def test_labels_decimal_marks_and_row_numbers_carry_across_batches(small_pieces):
    content = '"a long\nname";label\n1;b\n2;b\n\n0,5;a\n3;b\n1,234;a\n'
    assert played(content) == ([[1], [2], [0.5], [3], [1.234]], [1, 1, 0, 1, 0])
    with pytest.raises(InputError, match=r"row 8: '0\.5' is not a number"):
        played(content + "0.5;a\n")
    with pytest.raises(InputError, match="row 4: '0,5' is not a number"):  # 1.500 was not 1,500
        played("a\tlabel\n1.500\t0\n2.500\t0\n0,5\t1\n")


def test_a_file_is_parsed_once_for_all_its_trials_and_again_after_an_edit(monkeypatch):
    batches, read = [], features.FeatureReader.read
    monkeypatch.setattr(features.FeatureReader, "read", lambda *given: batches.append(1) or read(*given))
    save("data.csv", CLEAN)
    options = {"learners": ["coin", "majority"], "only": True, "seeds": 3, "inline": True}
    drifbench.run(adversaries="replay(path=data.csv, target=label)", **options)
    assert len(batches) == 1
    assert played(CLEAN.replace("0.25", "0.755"))[0][0] == [0.755, 1200.5]


@pytest.mark.parametrize("method", ["to_csv", "to_parquet"])
def test_a_file_that_does_not_fit_is_never_held_whole(method, monkeypatch):
    monkeypatch.setattr(kept, "MOST_KEPT_BYTES", 100_000)
    monkeypatch.setattr(table_file, "BATCH_CELLS", 4000)
    monkeypatch.setattr(text, "PIECE", 20_000)
    steps = np.arange(200_000)
    frame = pd.DataFrame({"a": np.array(["z", "y", "x"])[steps % 3], "label": 1 - steps % 2})
    getattr(frame, method)("long")
    arrow_bytes, rows = pa.total_allocated_bytes(), 0
    tracemalloc.start()
    try:
        for xs, ys in replayed(lambda _: None, name="long").examples():
            here = steps[rows : rows + len(ys)]
            assert (xs[:, 0] == 2 - here % 3).all() and (ys == 1 - here % 2).all()
            rows += len(ys)
            held = tracemalloc.get_traced_memory()[0] + pa.total_allocated_bytes() - arrow_bytes
            assert held < 16 * len(steps) / 3
    finally:
        tracemalloc.stop()
    assert rows == len(steps)


def test_a_file_that_was_pushed_out_of_memory_is_read_again(monkeypatch):
    monkeypatch.setattr(kept, "MOST_KEPT_BYTES", 100)
    first, second = replayed(CLEAN), replayed(CLEAN.replace("2,", "7,"), name="other.csv")
    assert rows_of(first) == (POINTS, LABELS)
    assert rows_of(second)[0][2] == [7, 1500]
    assert len(kept._kept) == 1


def test_the_counts_on_phishing():
    pipeline = preprocessing.StandardScaler() | linear_model.LogisticRegression()
    learners = ["perceptron", "river.linear_model.Perceptron()", pipeline, "windowed-erm"]
    data = drifbench.Spec("replay", path=datasets.Phishing().path, target="is_phishing")
    results = drifbench.run(learners=learners, only=True, adversaries=data, seeds=2, inline=True)
    assert results.trials["mistakes"].tolist() == [205, 205, 205, 205, 134, 134]
    assert results.trials["error"].tolist() == pytest.approx(results.trials["mistakes"] / 1250)
    board = results.leaderboard()
    assert board[["rate", "ratio"]].isna().all(axis=None)
    assert board.set_index("learner")["flag"]["windowed-erm"] == "not applicable"
