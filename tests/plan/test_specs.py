"""Specs: what is written is read back, and each setting has one name."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from drifbench import InputError, Spec
from drifbench.plan.scenario import scenario
from drifbench.plan.spec import Range, parse, settings, write
from drifbench.plan.sweep import entries

KEYS = st.sampled_from(["a", "delta", "class", "what", "self", "_x1", "é"])
PLAIN = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
VALUES = st.recursive(PLAIN, lambda inner: st.lists(inner, max_size=3).map(tuple), max_leaves=6)


@given(st.dictionaries(KEYS, VALUES, max_size=4))
def test_what_is_written_is_read_back(parameters):
    assert repr(parse(write("name", parameters)).parameters) == repr(parameters)


PIECES = [
    *"()[]{},='\"\\|~: \n\0é²",
    "..",
    ".py",
    "::",
    "a",
    "b=",
    "1",
    "-1e999",
    "nan",
    "9" * 5000,
    "{[]: 1}",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=10))
def test_any_text_is_read_or_refused_as_input(text):
    for spec in (text, f"coin({text})", f"constant(value={text})", f"replay(path={text})"):
        for kind in ("learner", "adversary"):
            with suppress(InputError):
                assert all(entry.fingerprint for entry in entries(spec, kind, Path()))


@pytest.mark.parametrize("piece", [" ", "'\\", '"\\', "{", "(", ".py ", ".py::a", "1.", "{1:", "{--"])
@pytest.mark.parametrize("start", ["", "a(b=", "a(b={"])
def test_long_hostile_text_is_read_in_one_pass(start, piece):
    """Work that grew with the square of this length would take minutes."""
    with pytest.raises(InputError):
        parse(f"{start}x{piece * 150_000}(=1}}")


def test_a_range_is_a_value_that_is_written_back():
    text = "a(b=5..5000, c=[0, 0.03..3], d=e(f=-1.0..1.0), g='1..2', h=../x)"
    values = parse(text).parameters
    assert (values["b"], values["c"][1], values["g"]) == (Range(5, 5000), Range(0.03, 3), "1..2")
    assert [(one.whole, one.logarithmic) for one in (values["b"], values["d"].parameters["f"])] == [
        (True, True),
        (False, False),
    ]
    assert repr(parse(text)) == text


def test_parameters_that_are_set_aside_sweep_and_change_no_name():
    (plain,) = entries("constant", "learner", Path())
    found = list(entries("constant(delay=[2, 3], value=0)", "learner", Path(), set_aside=("delay", "value")))
    assert [entry.set_aside for entry in found] == [{"delay": 2}, {"delay": 3}]
    assert {(entry.seed_name, entry.fingerprint) for entry in found} == {(plain.seed_name, plain.fingerprint)}


@given(st.dictionaries(KEYS, st.lists(st.integers(), min_size=1, max_size=3, unique=True), max_size=4))
def test_a_sweep_has_each_combination_once(axes):
    found = settings(Spec("name", **axes))
    assert len({tuple(one.items()) for one in found}) == len(found) == np.prod([*map(len, axes.values())])
    assert all(one[key] in axes[key] for one in found for key in axes)


def names(spec, kind="adversary"):
    found = entries(spec, kind, Path())
    return [(scenario(entry, None).entry if kind == "adversary" else entry).spec for entry in found]


@pytest.mark.parametrize(
    "spec",
    [
        "random-drift(run=50)",
        " random-drift ( run = 5e1 , delta=0.0001, d=4, ) ",
        "random-drift(noise=0, concepts='thresholds', run=[50.0], gamma=0.0, label=mine)",
        Spec("random-drift", run=np.int64(50), delta=np.float64(1e-4)),
    ],
)
def test_spelling_makes_no_difference(spec):
    assert names(spec) == ["random-drift(d=4, delta=1e-4, run=50)"]


@given(st.integers(1, 20), st.floats(1e-8, 0.1), st.floats(1, 1e20) | st.just(float("inf")))
def test_a_canonical_name_is_its_own_spec(d, delta, run):
    (name,) = names(Spec("random-drift", run=run, delta=delta, d=d))
    assert names(name) == [name]
    assert parse(name).parameters == {"d": d, "delta": delta, "run": run}


def test_a_range_or_an_array_sweeps_as_a_list_does():
    expected = names("windowed-erm(window=[10, 20])", "learner")
    for sweep in (range(10, 30, 10), np.array([10, 20])):
        assert names(Spec("windowed-erm", window=sweep), "learner") == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-l", "windowed_erm"], "Did you mean windowed-erm?"),
        (["-a", "Theorem 10"], "it must start with one name"),
        (["-a", "theorem1O"], "Did you mean theorem1"),
        (["-l", "theorem10"], "pass it with -a"),
        (["-l", "windowed-erm(windw=5)"], "Did you mean window?"),
        (["-l", "windowed-erm(window=0)"], "greater than or equal to 1"),
        (["-l", "windowed-erm(window=many)"], "window='many' will not do"),
        (["-l", "windowed-erm(window=True)"], "window=True will not do"),
        (["-l", "windowed-erm(50)"], "50 is not of the form key=value"),
        (["-l", "windowed-erm(window=5"], "a closing bracket is missing"),
        (["-l", "windowed-erm(window=5, window=6)"], "window is given twice"),
        (["-l", "windowed-erm(window=[])"], "sweeps nothing"),
        (["-l", "windowed-erm(window=[5, 6], label=same)"], "Two different learners are called same"),
        (["-l", "coin(label='a\\nb')"], "A label is one line"),
        (["-a", "theorem10(delta=nan)"], "not nan"),
        (["-a", "theorem10(delta=0.5)"], "lower delta"),
        (["-a", "saved-up(against=theorem7)"], "'theorem6' or 'theorem8'"),
        (["--only"], "add one with -l"),
        (["--seeds", "5:2"], "FIRST:END"),
        (["--steps", "1.5"], "steps is a whole number"),
        (["smok"], "Did you mean smoke?"),
        (["-l", "windowed-erm(window=5..50)"], "`drifbench attack` and `drifbench tune`"),
        (["-a", "theorem10(delay=2..5)"], "`drifbench attack` and `drifbench tune`"),
        (["-l", "windowed-erm(window=50..5)"], "empty"),
        (["-a", "electricity"], "replay(path=FILE); for one of River's data sets"),
        (["-a", "data/elec.arff"], "replay(path=data/elec.arff)"),
        (
            ["-l", "river.ensemble.VotingClassifier(models=[river.dummy.PriorClassifier()])"],
            "a tuple, as in models=(a, b), is one value",
        ),
        # Limits
        (["-a", "theorem10(d=5000)"], "less than or equal to 4096"),
        (["-l", f"coin(a={'(' * 5000})"], "nested too deeply"),
        (["-l", f"coin({', '.join(f'{key}={list(range(100))}' for key in 'abcde')})"], "limit is 100,000"),
        (["-l", f"windowed-erm(window={list(range(1, 2002))})"], "over the limit of 2,000"),
        (["--seeds", "1e8"], "over the limit of 10,000,000"),
        (["--seeds", "1e7"], "trials are over the limit"),
        (["--steps", "1e10"], "from 1 to 2,000,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_line_and_status_2(arguments, message, cli):
    status, out, error = cli("run", *arguments, "--dry-run")
    assert (status, out, message in error, error.count("\n")) == (2, "", True, 1), error
