"""The field's streams, with their Bayes rule and their drift, against generators that give neither."""

import tracemalloc
from functools import partial
from pathlib import Path

from harness import heading, moa, python_peer, race, seconds

from drifbench.model.stream import Stream
from drifbench.plan.sweep import entries

AGAINST_MOA = {
    "sea": "SEAGenerator -p 10",
    "agrawal": "AgrawalGenerator -p 0.05",
    "led": "LEDGeneratorDrift -d 1 -n 10",
    "hyperplane": "HyperplaneGenerator -k 10 -t 0.001",
}


def drawn(spec, steps):
    """Seconds a step."""
    (entry,) = entries(spec, "adversary", Path())
    return seconds(sum, (len(chunk.ys) for chunk in Stream(entry.source(), "bench", steps))) / steps


def peak_megabytes(spec, steps):
    """Of what the stream allocates. Kernels allocate nothing, and NumPy reports its arrays to tracemalloc."""
    tracemalloc.start()
    drawn(spec, steps)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 2**20


def field():
    heading("The field's streams, a step")
    for name, generator in AGAINST_MOA.items():
        # A fresh JVM for each, so that its compiler sees one kind of generator.
        theirs = partial(moa()(), "stream", 5_000_000, f"generators.{generator}")
        race(f"`{name}`", partial(drawn, name, 5_000_000), f"MOA's `{generator}`", theirs, least=2)
        race(f"`{name}`, 100,000 steps", partial(drawn, name, 100_000), "the same", theirs)
    for name, first, second in [
        ("sea", "SEAGenerator -f 1", "SEAGenerator -f 2"),
        ("agrawal", "AgrawalGenerator -f 1", "AgrawalGenerator -f 2"),
        ("led", "LEDGeneratorDrift -d 1", "LEDGeneratorDrift -d 2"),
    ]:
        spec = f"{name}(order=(1, 2), every=2500000, width=500000)"
        mixture = f"ConceptDriftStream -s (generators.{first}) -d (generators.{second}) -p 2500000 -w 500000"
        theirs = partial(moa()(), "stream", 5_000_000, mixture)
        race(f"`{name}`, gradual", partial(drawn, spec, 5_000_000), "MOA's `ConceptDriftStream`", theirs)
    theirs = partial(python_peer(), "rbf", 10_000)
    race("`rbf`", partial(drawn, "rbf", 300_000), "River's `RandomRBFDrift`", theirs, least=20)
    for spec in ("agrawal(width=5000)", "hyperplane"):
        long, short = partial(peak_megabytes, spec, 20_000_000), partial(peak_megabytes, spec, 200_000)
        work = f"memory of `{spec}`, 20 million steps"
        race(work, long, "200,000 steps", short, most=1.1, rounds=1, warm=False, unit="MB")
