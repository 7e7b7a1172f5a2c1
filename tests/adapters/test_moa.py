"""MOA's learners make the mistakes of CapyMOA's own loop. These need the extra `moa`, and Java."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest
from adapted import COLOURS, mistakes, predictions, rows
from plugged import mistakes as mistakes_in_a_run
from plugged import run

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("capymoa"), reason="CapyMOA is not installed")

FOREST = "capymoa.classifier.AdaptiveRandomForestClassifier(ensemble_size=2{})"


def at_home(cls, examples, arguments):
    from capymoa.evaluation import prequential_evaluation
    from capymoa.stream import ARFFStream

    lines = ["@relation rows", "@attribute price numeric", f"@attribute colour {{{','.join(COLOURS)}}}"]
    lines += ["@attribute y {0,1,2}", "@data"]
    for (price, colour), y in examples:
        lines.append(
            f"{price if price == price else '?'},{COLOURS[int(colour)] if colour == colour else '?'},{y}"
        )
    Path("rows.arff").write_text("\n".join(lines) + "\n")
    stream = ARFFStream(str(Path("rows.arff").absolute()))
    results = prequential_evaluation(stream, cls(schema=stream.get_schema(), **arguments))
    return round(len(examples) * (1 - results.cumulative.accuracy() / 100))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("NaiveBayes", {}),
        ("NoChange", {}),
        ("HoeffdingAdaptiveTree", {"random_seed": 3, "grace_period": 30}),
        ("AdaptiveRandomForestClassifier", {"random_seed": 3, "ensemble_size": 3}),
    ],
)
def test_mistakes_equal_capymoas_own_evaluation(name, arguments):
    cls = getattr(importlib.import_module("capymoa.classifier"), name)
    examples = rows(1000, classes=3, missing=0.05)
    ours = mistakes(cls, examples, arguments=arguments.copy, classes=3, nominal=True)
    assert ours == at_home(cls, examples, arguments)


def test_a_configured_model_starts_afresh_with_the_tasks_schema():
    from capymoa.classifier import OnlineBagging
    from capymoa.stream.generator import SEA

    arguments, examples = {"ensemble_size": 3, "random_seed": 5}, rows(300)
    configured = OnlineBagging(SEA().get_schema(), **arguments)
    assert predictions(configured, examples) == predictions(OnlineBagging, examples, arguments=arguments.copy)


def test_the_seed_is_the_trials_unless_it_is_given(write):
    write("rows.csv", "a,b,y\n" + "".join(f"{a},{b},{y}\n" for (a, b), y in rows(300)))
    options = {"adversaries": "replay(path=rows.csv, target=y)", "seeds": 4}
    counts = mistakes_in_a_run(FOREST.format(""), **options)
    assert len(set(counts)) > 1
    assert mistakes_in_a_run(FOREST.format(""), **options, inline=False, workers=1, out="ray") == counts
    assert len(set(mistakes_in_a_run(FOREST.format(", random_seed=1"), **options, out="given"))) == 1


def test_memory_counts_what_java_holds():
    assert run(FOREST.format("")).trials["memory"].item() > 10_000


def test_without_java_the_message_says_so():
    environment = {key: value for key, value in os.environ.items() if key != "JAVA_HOME"} | {"PATH": ""}
    command = [sys.executable, "-m", "drifbench", "run", "smoke", "--inline", "-l", FOREST.format("")]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 2
    assert "install a Java runtime" in " ".join(done.stderr.split())
