"""The checks of a learner. Each plays it twice, in ways that must give the same predictions."""

import pickle
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from time import process_time

import numpy as np

from drifbench.adapters import Estimator, repeatable
from drifbench.engine import faults, routes
from drifbench.engine.feed import Feed
from drifbench.engine.guards.referee import Referee
from drifbench.engine.guards.shared_state import SharedState
from drifbench.engine.handover import NOT_ASKED, Exchange, Handover
from drifbench.engine.heartbeat import Heartbeat
from drifbench.engine.loaded import LoadedLearner, LoadedScenario
from drifbench.errors import InputError, NotApplicable, RuleError
from drifbench.model.labels import NoLabel, as_labels, first_difference
from drifbench.model.learner import Learner
from drifbench.model.protocol import Protocol
from drifbench.model.seeds import GENERATORS
from drifbench.model.types import Floats, Labels
from drifbench.plan import suite
from drifbench.plan.entry import Entry, active
from drifbench.plan.scenario import Scenario, scenario
from drifbench.plan.sweep import entries, try_building
from drifbench.protocols import PROTOCOLS
from drifbench.protocols.delay import Delay
from drifbench.protocols.reveal import Reveal

STEPS = 1000
LONG_SECONDS = 1.0  # that `play` may take on the longer trial, in which it is refereed as in a run
CUTS = (1, 2, 9, 70, 500)
_USE_RNG = "Draw from task.rng, so that each seed gives its own result, and always the same one."


def examine(entry: Entry, adversaries: Sequence[object], steps: int | None) -> tuple[list[str], str]:
    """What is wrong with it, and what was tried."""
    try_building(entry)
    groups = [adversaries] if adversaries else [group.adversaries for group in suite.read("check").groups]
    reason = ""
    for group in groups:
        played = []
        for probe in (one for spec in group for one in entries(spec, "adversary", Path(), PROTOCOLS)):
            one = scenario(probe, steps)
            try:
                findings = _findings(entry, one, steps or STEPS)
            except NotApplicable as refusal:
                reason = str(refusal)
                continue
            if findings:
                return findings, ""
            played.append(one.name)
        if played:
            rules = "it predicts a class, repeats itself, shares no state and does not look ahead"
            return [], f"{rules}, on {' and '.join(played)}"
    return [f"It is not applicable to anything that was tried ({reason}). Name an adversary with -a."], ""


def _findings(entry: Entry, one: Scenario, steps: int) -> list[str]:
    game = _Game(LoadedLearner(entry), one, steps)
    try:
        with active(one.entry, entry):
            return list(game.findings())
    except NotApplicable:
        raise
    except NoLabel as error:
        return [f"On {one.name}, {error}. Return a class, even before it has learned anything."]
    except RuleError as error:
        return [f"On {one.name}, {error}."]
    except (Exception, SystemExit) as error:
        remedy = "Mend that, or raise drifbench.NotApplicable in __init__ for tasks it cannot play."
        return [f"It crashed on {one.name}. {remedy}\n{faults.of_error(error, by_adversary=False).message}"]


class _Game:
    """One learner on the start of one scenario."""

    def __init__(self, learner: LoadedLearner, one: Scenario, steps: int) -> None:
        self.learner, self.source, self.classes = learner, one.source, one.facts.classes
        self.scenario = LoadedScenario(one.entry, one.steps)
        self.steps = min(steps, one.steps, one.source.episode or steps)
        try:
            self.xs, self.ys = self._examples(seed=0)
            self.other_examples = self._examples(seed=1)
        except Exception as error:
            raise InputError(f"{one.name} fails by itself, so check it first: {error}") from None

    def _examples(self, seed: int) -> tuple[Floats, Labels]:
        feed = Feed(self.scenario, seed, steps=self.steps)
        feed.open()
        chunks = list(feed.chunks())
        return np.concatenate([chunk.xs for chunk in chunks]), np.concatenate([chunk.ys for chunk in chunks])

    def build(self, seed: int = 0) -> Learner:
        task = self.scenario.task(self.source, f"check {seed}")
        return self.learner.build(self.scenario, self.source, task)

    def stepwise(self, xs: Floats, ys: Labels, seed: int = 0) -> Labels:
        with repeatable(f"check {seed}") as entropy:
            learner = self.build(seed)
            predictions = routes.stepwise(learner, _exchange(xs, ys), self.classes)
        # Another library's model cannot know of the task, so it may draw as it does at home.
        self.drew_elsewhere = entropy.drawn and not isinstance(learner, Estimator)
        if end_of_trial := getattr(learner, "end_of_trial", None):
            end_of_trial()
        return predictions

    def played(self, rows: Exchange, cuts: Sequence[int] = ()) -> Labels:
        edges = sorted({0, *(cut for cut in cuts if cut < len(rows.ys)), len(rows.ys)})
        with repeatable("check 0"):
            learner = self.build()
            pieces = [routes.fastest(learner, rows.between(*ends), self.classes) for ends in pairwise(edges)]
        return np.concatenate(pieces)

    def findings(self) -> Iterator[str]:
        entry = self.learner.entry
        state = SharedState(entry.plugin.value, whole_package=not entry.foreign)
        checksums = state.checksums()
        with state.as_at_first() as changes:
            plain = self.stepwise(self.xs, self.ys)
            self.stepwise(*self.other_examples, seed=1)
            step = first_difference(plain, self.stepwise(self.xs, self.ys))
            changed = changes()
            if step is not None:
                state.reset(changed)
        shared = [place.name for place in changed] + sorted(name for name, _ in state.checksums() - checksums)
        if self.drew_elsewhere:
            yield f"It draws from a global generator, or from an unseeded one. {_USE_RNG}"
        elif step is None:  # only a learner that repeats itself can be compared with itself
            found = [*self._fixed_seeds(), *self._side_effects(plain), *self._play(plain)]
            yield from found
            if not found:
                self._as_in_a_run()
        elif shared:
            yield (
                f"Two trials with the same seed differ at step {step}: state is shared between trials, "
                f"through {shared[0]}. Make all that changes in __init__, and not in the class, the "
                "module or a default argument."
            )
        else:
            yield (
                f"Two trials with the same seed differ at step {step}, so it keeps state outside the "
                f"learner, has randomness of its own, or uses the clock. {_USE_RNG}"
            )

    def _fixed_seeds(self) -> Iterator[str]:
        if self.learner.entry.foreign:  # its seed is a parameter, which the user may fix
            return
        one, other = (getattr(self.build(seed), "__dict__", {}) for seed in range(2))
        for name, value in one.items():
            if isinstance(value, GENERATORS) and pickle.dumps(value) == pickle.dumps(other.get(name)):
                yield f"Its generator self.{name} starts the same on every seed. {_USE_RNG}"

    def _side_effects(self, plain: Labels) -> Iterator[str]:
        if isinstance(self.build(), Estimator):  # as at home, it may draw to predict
            return
        points, predictions = list(map(tuple, self.xs.tolist())), []
        with repeatable("check 0"):
            learner = self.build()
            for x, y, other in zip(points, self.ys.tolist(), reversed(points), strict=True):
                learner.predict(other)
                predictions.append(learner.predict(x))
                learner.learn(x, y)
        if (step := first_difference(plain, as_labels(predictions, len(plain), self.classes))) is not None:
            yield (
                f"predict changes later predictions: with extra calls to it, step {step} came out "
                "differently. Change state only in learn. Draw random numbers there too, for the next step."
            )

    def _play(self, plain: Labels) -> Iterator[str]:
        learner = self.build()
        if not hasattr(learner, "play"):
            return
        whole = self.played(_exchange(self.xs, self.ys))
        if (step := first_difference(plain, whole)) is not None:
            yield self._peeking(whole, step) or (
                f"play differs from predict and learn at step {step}. For each row in turn, it must do just "
                "what those two would, with the same random draws. Without play, the learner is only slower."
            )
        elif (step := first_difference(plain, self.played(_exchange(self.xs, self.ys), CUTS))) is not None:
            yield (
                f"play differs from predict and learn at step {step} when the stream comes in several "
                "chunks. Keep its state in self, so that each call goes on where the last one ended."
            )
        elif getattr(learner, "takes_unlabelled", False):
            yield from self._unlabelled([Delay(3), Reveal(0.5)])

    def _unlabelled(self, protocols: list[Protocol]) -> Iterator[str]:
        rows = _exchange(self.xs, self.ys, protocols)
        asked = rows.answers != NOT_ASKED
        with repeatable("check 0"):
            plain = routes.stepwise(self.build(), rows, self.classes)
        if (step := first_difference(plain[asked], self.played(rows)[asked])) is not None:
            yield (
                f"With labels that come late or never, play differs from predict and learn at step {step}. "
                "It says takes_unlabelled, so a row whose label is UNLABELLED must change nothing."
            )

    def _peeking(self, whole: Labels, first: int) -> str | None:
        """Changes the future, and sees whether an earlier prediction follows."""
        steps = np.arange(len(whole))
        for step in (first, *steps[:: len(steps) // 8 + 1].tolist()):
            other_labels = np.where(steps < step, self.ys, (self.ys + 1) % self.classes)
            futures = {
                "its own label or later ones": _exchange(self.xs, other_labels),
                "later points": _exchange(self.xs[np.minimum(steps, step)], self.ys),
            }
            for what, future in futures.items():
                if (at := first_difference(whole[: step + 1], self.played(future)[: step + 1])) is not None:
                    return (
                        f"play looks ahead: its prediction at step {at} depends on {what}. Prediction t may "
                        "use only xs[:t + 1] and ys[:t]."
                    )
        return None

    def _as_in_a_run(self) -> None:
        """Raises RuleError as a run would. A learner with `play` gets as long a trial as is quick."""
        steps = self.steps
        if hasattr(self.build(), "play") and not self.learner.trusted:
            began = process_time()
            self.played(_exchange(self.xs, self.ys))
            steps = max(steps, int(steps * LONG_SECONDS / max(process_time() - began, 1e-6)))
        episode = self.source.episode or 1
        feed = Feed(self.scenario, 0, steps=min(steps + -steps % episode, self.scenario.steps))
        feed.open()
        with closing(Heartbeat(None, None)) as heartbeat:
            Referee(self.learner, heartbeat).play(feed, feed.seat(self.learner), feed.chunks())


def _exchange(xs: Floats, ys: Labels, protocols: Sequence[Protocol] = ()) -> Exchange:
    return Handover(protocols, "check").exchange(0, xs, ys)
