import base64
import json
import re
from html import escape
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from fabricated import DRIFTS, FAILED, HOSTILE, MISSING, SWEEP, noise, store, streams

import drifbench
from drifbench.analysis import details
from drifbench.record import ScenarioRecord
from drifbench.render.report import MOST_STREAMS
from drifbench.sketch import sketch


def texts_in_plots(page):
    plots = [base64.b64decode(source) for source in re.findall(r'base64,([^"]+)', page)]
    return [[node.text for node in ElementTree.fromstring(plot).iterfind(".//{*}text")] for plot in plots]


def test_the_page_stands_alone_and_names_stay_text():
    errors = {name: (1 + i / 9) * DRIFTS**0.5 * noise(i, 3, 4, size=1e-4) for i, name in enumerate(HOSTILE)}
    results = store(errors | {"broken": [0.1, 0.1, FAILED, MISSING]}, SWEEP)
    page = results.report("new/page.html").read_text()
    assert "<script" not in page and "Oops: &lt;b&gt;" in page and "3 missing trials" in page
    assert not re.search(r'(src|href)="(?!data:|#)|url\(|@import', page)
    assert "drifbench run mine.toml" in page
    heat, rates, time, _, speed = texts_in_plots(page)
    for name in HOSTILE:
        assert escape(name) in page and f"{name}: exponent 0.50" in rates
        assert name in heat and name in time and name in speed
    assert "broken: failed" in rates
    assert "<script" not in results._repr_html_() and "[red]hot" in results._repr_html_()


def test_a_learner_keeps_its_colour_where_others_are_absent():
    store({"a": [0.01], "b": [0.02]}, "theorem10(delta=[1e-3, 1e-4])")
    store({"b": [0.02]}, SWEEP)
    figures, colours = drifbench.load(all=True).figures(), {"a": set(), "b": set()}
    legends = [*figures["time"].legends, *figures["speed"].legends]
    for legend in [*legends, *(axes.get_legend() for axes in figures["rates"].axes)]:
        for line, text in zip(legend.legend_handles, legend.texts, strict=True):
            colours.get(text.get_text().partition(":")[0], set()).add(line.get_color())
    assert len(colours["a"]) == len(colours["b"]) == 1 and colours["a"] != colours["b"]


def test_the_page_does_not_grow_with_seeds():
    few, many = (store({"a": np.full(n, 0.1)}, out=str(n)).report().stat().st_size for n in (5, 5000))
    assert many < 1.02 * few


def test_figures_are_written_in_three_formats_even_if_nothing_finished():
    store({"a": [FAILED]}, "random-drift(delta=0)").report(figures="plots")
    for kind, start in {"pdf": b"%PDF", "svg": b"<?xml", "png": b"\x89PNG"}.items():
        assert Path(f"plots/ratios.{kind}").read_bytes().startswith(start)


def test_curves_are_means_over_the_seeds_that_finished():
    store({"a": [0.1, FAILED]})
    store({"a": [0.3]}, first=2)
    view = drifbench.load(all=True).view
    assert details.curves(view, "curve", [0])[0] == pytest.approx([0.2] * 4)
    assert not details.curves(view, "cycle", [0])


def test_streams_get_a_diagram_of_ranks_and_accuracy_over_time(write):
    write("rows.csv", "x,y\n1,0\n2,1\n")
    scenarios = [streams(MOST_STREAMS), "replay(path=rows.csv, target=y)", SWEEP]
    figures = store({"a": [0.05], "b": [0.2]}, scenarios, steps=3000).figures()
    assert [text.get_text().strip() for text in figures["ranks"].axes[0].texts] == ["a (1.00)", "b (2.00)"]
    time = figures["time"]
    assert len(time.legends) == 1 and not any(axes.get_legend() for axes in time.axes)
    assert time.axes[-1].get_title("left").startswith("rows.csv") and "time-error" in figures
    a, b, bayes, *changes = time.axes[0].lines
    assert [line.get_ydata()[0] for line in (a, b, bayes)] == pytest.approx([0.85, 0.7, 0.9])
    assert [line.get_xdata()[0] for line in changes] == [1000, 2000]


def test_recovery_from_a_burst_shows():
    options = {"learners": "windowed-erm", "only": True, "seeds": 3, "steps": 20_000, "inline": True}
    (line,) = drifbench.run(adversaries="saved-up(delta=1e-3)", **options).figures()["cycle"].axes[0].lines
    assert line.get_ydata()[0] > 3 * line.get_ydata()[-1]


def described(spec):
    names = dict.fromkeys(["name", "spec", "seed_name", "plugin", "fingerprint", "version"], spec)
    return ScenarioRecord(**names, built_in=True, steps=5000, concepts="", setting="", budget="max")


def test_a_sketch_shows_the_target_that_labels_its_points():
    drawn = sketch(described("random-drift(d=1, delta=0.01)"))
    assert (drawn.labels == (drawn.places <= drawn.target[drawn.steps, 0])).all()


@pytest.mark.parametrize(
    "spec", ["random-drift(concepts=interval)", "rotating-halfspace", "table-hop", "theorem10", "theorem12"]
)
def test_each_kind_of_stream_has_a_sketch(spec):
    drawn = sketch(described(spec))
    assert 50 < len(drawn.places) <= 1500 and np.isfinite(drawn.places).all()


def test_a_results_folder_cannot_make_a_reader_run_code(write):
    write("trap.py", "open('sprung', 'w')\nclass Trap: pass")
    for spec in ("trap.py", "trap.Trap", "theorem10(d=trap.Trap())", "table-hop(table=((trap.Trap(),),))"):
        assert sketch(described(spec)) is None
    store({"a": [0.1]})
    (path,) = Path("results/runs").iterdir()
    record = json.loads(path.read_text())
    record["scenarios"][0]["spec"] = "trap.py"
    path.write_text(json.dumps(record))
    assert "There is no picture" in drifbench.load().report().read_text()
    assert not Path("sprung").exists()
