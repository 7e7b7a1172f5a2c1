"""The checks of a source of streams: its budget, its use of the seed, and its floor."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from drifbench.analysis.statistics import MARGIN
from drifbench.engine import faults, trial
from drifbench.engine.feed import Feed
from drifbench.engine.loaded import LoadedLearner, LoadedScenario
from drifbench.errors import NotApplicable, RuleError
from drifbench.model.account import Overspent
from drifbench.model.adversary import Adversary
from drifbench.model.entropy import seeded_entropy
from drifbench.model.seeds import GENERATORS, generator, is_unused
from drifbench.model.source import Chunk
from drifbench.model.stream import Stream
from drifbench.plan import catalog, fingerprint
from drifbench.plan.entry import Entry, active
from drifbench.plan.scenario import Scenario, scenario
from drifbench.plan.sweep import entries

SEEDS = 4
FLOOR_SEEDS = 16
STANDARD_ERRORS = 5  # with 16 seeds, a learner that just meets the floor fails this once in 10,000 times
_USE_RNG = "Draw all that is random from the rng that it is given, and keep no state between streams."


def examine(entry: Entry, steps: int | None) -> tuple[list[str], str]:
    """What is wrong with it, and what was tried."""
    one = scenario(entry, steps)
    try:
        with active(entry):
            findings = list(_findings(one))
    except Overspent as error:
        findings = [f"{_sentence(error)} Move less at each step, or state a larger budget."]
    except RuleError as error:
        findings = [_sentence(error)]
    except (Exception, SystemExit) as error:
        findings = [f"It crashed.\n{faults.of_error(error, by_adversary=True).message}"]
    return findings, _tried(one)


def _sentence(error: RuleError) -> str:
    text = str(error)
    return f"{text[0].upper()}{text[1:]}."


def _tried(one: Scenario) -> str:
    if not one.source.seeded:
        return f"it gives the same {one.steps:,} examples each time"
    rules = ["it follows the seed"]
    if one.source.budget != "unknown":
        rules.append("keeps to its budget")
    if one.facts.floor:
        rules.append("no built-in learner beats its floor")
    return f"over {one.steps:,} steps, {', and '.join(rules)}"


def _findings(one: Scenario) -> Iterator[str]:
    first, *others = (_digest(one, seed) for seed in range(SEEDS if one.source.seeded else 2))
    if _digest(one, 0) != first:
        yield f"Two streams with the same seed differ. {_USE_RNG}"
    elif one.source.seeded and all(other == first for other in others):
        if one.source.budget == "unknown":  # an adversary's points vary even if its targets cannot
            yield f"It ignores the seed: every seed gives the same stream. {_USE_RNG} Or set seeded = False."
    elif not one.source.seeded and others != [first]:
        yield "It says that it is not seeded, but two seeds give different streams. Set seeded = True."
    if isinstance(one.source, Adversary) and _draws_elsewhere(one.entry):
        yield f"It ignores the seed, and draws from a generator of its own. {_USE_RNG}"
    if one.facts.floor:
        yield from _floor(LoadedScenario(one.entry, one.steps), one.facts.floor)


def _draws_elsewhere(entry: Entry) -> bool:
    """Targets that are fixed by definition are fine. Random ones that are the same on every seed are not."""
    rng = generator("check")
    with seeded_entropy("check") as entropy:
        adversary = entry.source()
        assert isinstance(adversary, Adversary)
        blocks = iter(adversary.blocks(rng))
        next(blocks)
    held = [*vars(adversary).values(), *getattr(getattr(blocks, "gi_frame", None), "f_locals", {}).values()]
    has_own = any(isinstance(value, GENERATORS) and value is not rng for value in held)
    return (has_own or entropy.drawn) and is_unused(rng)


def _digest(one: Scenario, seed: int) -> str:
    """Of a whole stream, made without the help that a run gives to code that seeds nothing."""
    digest, scored = "", False
    for chunk in Stream(one.entry.source(), f"check {seed}", one.steps):
        digest = fingerprint.digest(digest, *_contents(chunk))
        scored = scored or chunk.scored is None or bool(chunk.scored.any())
    if not scored:
        raise RuleError(f"it scored none of its {one.steps:,} steps")
    return digest


def _contents(chunk: Chunk) -> Iterator[bytes]:
    for array in (chunk.xs, chunk.ys, chunk.targets):
        if array is not None:
            yield array.tobytes()


def _floor(one: LoadedScenario, floor: float) -> Iterator[str]:
    errors: dict[LoadedLearner, list[float]] = {learner: [] for learner in _built_in_learners()}
    for seed in range(FLOOR_SEEDS):
        feed = Feed(one, seed, shared=True)
        for learner, so_far in list(errors.items()):
            with suppress(NotApplicable):
                stream = feed.open()
                turns = trial.Turns(feed.seat(learner).build, stream)
                so_far.append(trial.play(turns, stream, feed.chunks()).measures["error"])
            if not so_far or (seed and min(so_far) >= floor):  # it is no threat
                del errors[learner]
    if not errors:
        return
    best = min(errors, key=lambda learner: np.mean(errors[learner]))
    mean, deviation = np.mean(errors[best]), np.std(errors[best], ddof=1)
    # A few mistakes more are always within chance, even if every seed had none.
    doubt = STANDARD_ERRORS * (deviation / FLOOR_SEEDS**0.5 + 1 / (FLOOR_SEEDS * one.steps))
    if mean + doubt < floor * (1 - MARGIN):
        yield (
            f"It claims a floor of {floor:.3g}, but {best.entry.spec} errs at {mean:.3g} over "
            f"{FLOOR_SEEDS} seeds. No learner can beat a floor: lower it, or let floor return None."
        )


@cache
def _built_in_learners() -> list[LoadedLearner]:
    names = catalog.built_in("learner")
    return [LoadedLearner(entry) for name in names for entry in entries(name, "learner", Path())]
