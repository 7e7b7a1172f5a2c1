"""River's data sets and generators as sources, and River's own counts on every format."""

import io
import lzma
import zipfile
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from replaying import rows_of, save
from river import compose, datasets, naive_bayes, stream, tree
from river.datasets import base, synth

import drifbench
from drifbench import InputError
from drifbench.datasets.source import RiverData


def trials(learners, adversaries, **more):
    options = {"only": True, "seeds": 1, "inline": True, "progress": False} | more
    return drifbench.run(learners=learners, adversaries=adversaries, **options).trials


def mistakes_at_home(model, examples, first_class):
    """River's own loop, in which no prediction counts as the first class."""
    model, mistakes = model.clone(), 0
    for x, y in examples:
        guess = model.predict_one(x)
        mistakes += (first_class if guess is None else guess) != y
        model.learn_one(x, y)
    return mistakes


def test_the_counts_and_kappas_on_image_segments():
    learners = ["river.naive_bayes.GaussianNB", "river.tree.HoeffdingTreeClassifier"]
    played = trials(learners, "river.datasets.ImageSegments(delay=[1, 50])").sort_values("mistakes")
    assert played["mistakes"].tolist() == [513, 530, 616, 652]
    assert played["kappa"].tolist() == pytest.approx([0.740909, 0.732323, 0.688889, 0.670707], abs=1e-6)


def test_every_format_gives_the_mistakes_of_rivers_own_loop():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": rng.random(300).round(3), "noise": rng.random(300).round(3)})
    frame["colour"] = rng.choice(["red", "green", "blue"], 300)
    frame["kind"] = np.select([frame["colour"] == "red", frame["size"] > 0.5], ["cat", "ant"], "bee")
    frame.loc[::7, "size"] = frame.loc[::11, "colour"] = None
    text = frame.to_csv(index=False)
    bare = frame.to_csv(index=False, header=False, na_rep="?")
    attributes = ["size numeric", "noise real", "colour {red,green,blue}", "kind {cat,bee,ant}"]
    save("a.arff", "@relation r\n" + "".join(f"@attribute {one}\n" for one in attributes) + "@data\n" + bare)
    save("a.csv", text)
    save("a.data", bare)
    save("a.csv.xz", lzma.compress(text.encode()))
    save("a.parquet", frame.to_parquet)
    save("a.points", frame.drop(columns="kind").to_csv(index=False))
    save("a.labels", frame["kind"].to_csv(index=False))
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write("a.arff")
    specs = ["replay(path=[a.arff, a.zip])", "replay(path=[a.csv, a.csv.xz, a.parquet], target=kind)"]
    specs += ["replay(path=a.data, header=False, target=-1)", "replay(path=a.points, labels=a.labels)"]

    model = tree.HoeffdingTreeClassifier(grace_period=20, delta=0.01)
    told = model.clone({"nominal_attributes": ["colour"]})
    expected = mistakes_at_home(told, stream.iter_arff("a.arff", target="kind"), "ant")
    assert 10 < expected < 100
    assert trials(model, specs)["mistakes"].tolist() == [expected] * 7


@pytest.mark.parametrize(
    ("dataset", "model"),
    [
        (datasets.Phishing(), compose.Discard("https") | tree.HoeffdingTreeClassifier()),
        (synth.SEA(variant=1, seed=3), compose.Discard(0) | naive_bayes.GaussianNB()),
        (synth.Mixed(seed=1), tree.HoeffdingTreeClassifier(grace_period=20)),
        (synth.STAGGER(seed=1), tree.HoeffdingTreeClassifier(nominal_attributes=["size", "color"])),
        (synth.LED(seed=1, noise_percentage=0.1), naive_bayes.GaussianNB()),
    ],
    ids=["names", "numbers for names", "booleans", "nominal numbers", "ten classes"],
)
def test_a_data_set_gives_the_mistakes_of_rivers_own_loop(dataset, model):
    expected = mistakes_at_home(model, dataset.take(400), 0)
    assert trials(model, [dataset], steps=400)["mistakes"].tolist() == [expected]


NESTED = (
    "ConceptDriftStream(stream=river.datasets.synth.SEA(), drift_stream=river.datasets.synth.SEA(), seed=1)"
)


@pytest.mark.parametrize("spec", ["SEA(variant=1)", "RandomRBF(seed_model=1)", NESTED])
def test_a_generator_takes_the_trials_seed(spec):
    first, again, other = (drifbench.stream(f"river.datasets.synth.{spec}", seed, 20) for seed in (0, 0, 1))
    assert first.equals(again)
    assert not np.isin(first["x0"], other["x0"]).any()


def test_a_given_seed_is_kept():
    expected = [x[0] for x, _ in synth.SEA(seed=7).take(20)]
    for seed in (0, 1):
        assert drifbench.stream("river.datasets.synth.SEA(seed=7)", seed, 20)["x0"].tolist() == expected
    assert not RiverData(synth.SEA(seed=7)).seeded


class Listed(base.Dataset):
    def __init__(self, rows):
        super().__init__(task=base.MULTI_CLF, n_features=3)
        self.rows = rows

    def __iter__(self):
        return iter(self.rows)


def test_words_booleans_and_absent_features(monkeypatch):
    monkeypatch.setattr("drifbench.datasets.survey.BATCH_ROWS", 1)
    rows = [({"sky": "dark"}, "rain"), ({"windy": True}, "dry"), ({}, None), ({"sky": "blue", "t": 3}, "fog")]
    source = RiverData(Listed(rows))
    assert (source.features, source.classes, source.length) == (("sky", "windy", "t"), 3, 3)
    assert rows_of(source, None) == ([["dark", None, None], [None, 1, None], ["blue", None, 3]], [2, 0, 1])
    assert source.summary() == "Listed: 3 rows, 2 numeric and 1 nominal features, 5 missing values, 3 classes"


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ("river.datasets.Bikes", "its task is regression"),
        ("river.datasets.Yeast", "its task is multi-output"),
        ("river.datasets.MaliciousURL", "sparse"),
        (Listed([({"day": date(2024, 1, 1)}, 0)]), "its feature 'day' holds date"),
        (Listed([({"a": 1}, 0), ({"a": "one"}, 1)]), "its feature 'a' holds int and str"),
    ],
    ids=range(5),
)
def test_a_data_set_that_cannot_be_played_is_refused(dataset, message, downloads):
    with pytest.raises(InputError, match=message):
        drifbench.stream(dataset)
    assert not downloads


@pytest.fixture
def downloads(monkeypatch, tmp_path):
    """The addresses that River asks for. Nothing is fetched: each is answered with two rows."""
    asked = []

    class Response(io.BytesIO):
        info = dict

    def urlopen(url):
        asked.append(url)
        if url != Remote().url:
            raise OSError("no network")
        return Response(ROWS)

    monkeypatch.setenv("RIVER_DATA", str(tmp_path / "river"))
    monkeypatch.setattr(base.request, "urlopen", urlopen)
    return asked


ROWS = b"a,y\n1,up\n2,down\n"


class Remote(base.RemoteDataset):
    def __init__(self):
        super().__init__("mock:/rows.csv", len(ROWS), unpack=False, task=base.BINARY_CLF, n_features=1)

    def _iter(self):
        return stream.iter_csv(self.path, target="y", converters={"a": float})


def test_a_download_happens_once_and_a_worker_reads_the_drivers_file(downloads, monkeypatch):
    assert trials("constant", Remote, seeds=2)["mistakes"].tolist() == [1, 1]
    fetched = Remote().path
    monkeypatch.setenv("RIVER_DATA", str(Path("another machine").absolute()))
    assert rows_of(RiverData(Remote(), fetched), None) == ([[1], [2]], [1, 0])
    assert downloads == ["mock:/rows.csv"]


def test_a_failed_download_says_where_the_file_goes(downloads):
    with pytest.raises(InputError, match=r"could not download .* no network.*electricity\.csv"):
        drifbench.stream("river.datasets.Elec2")
