"""One trial: a source's chunks go through the protocols to a learner, and its predictions to the measures."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from time import perf_counter
from typing import NamedTuple

import numpy as np

from drifbench.engine.handover import NOT_ASKED, Handover
from drifbench.engine.routes import Route, fastest
from drifbench.measures import MEASURES
from drifbench.measures.error import Curves, Error
from drifbench.model.learner import Learner
from drifbench.model.measure import Counts, Ending, Measure
from drifbench.model.protocol import Protocol
from drifbench.model.source import Chunk
from drifbench.model.stream import Stream
from drifbench.model.types import Labels

_FOLDING = [name for name, measure in MEASURES.items() if measure.add is not Measure.add]


class Score(NamedTuple):
    measures: dict[str, float]  # by name, in the order of MEASURES
    mistakes: int
    seconds: float  # in the learner alone
    bound: float | None
    curves: Curves


class Turns:
    """A learner's predictions for one chunk after another, with a learner from `build` for each episode."""

    learner: Learner

    def __init__(
        self,
        build: Callable[[], Learner],
        stream: Stream,
        protocols: Sequence[Protocol] = (),
        route: Route = fastest,
    ) -> None:
        self.build, self.route = build, route
        self.episode, self.classes = stream.source.episode, stream.schema.classes
        self.handover = Handover(protocols, stream.name)

    def predictions(self, chunk: Chunk) -> Labels:
        # Without protocols, one exchange serves all the chunk's episodes, which may be very short.
        whole = None if self.handover.protocols else self.handover.exchange(chunk.first, chunk.xs, chunk.ys)
        pieces = []
        for start, end in self._within_episodes(chunk):
            step = chunk.first + start
            if step == 0 or (self.episode and step % self.episode == 0):
                self.learner = self.build()
                self.handover.forget()
            if whole:
                rows = whole.between(start, end) if self.episode else whole
                pieces.append(self.route(self.learner, rows, self.classes))
            else:
                rows = self.handover.exchange(step, chunk.xs[start:end], chunk.ys[start:end])
                pieces.append(
                    self.route(self.learner, rows, self.classes).compress(rows.answers != NOT_ASKED)
                )
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)

    def _within_episodes(self, chunk: Chunk) -> Iterable[tuple[int, int]]:
        """Cuts a chunk's rows where episodes start."""
        count = len(chunk.ys)
        if not self.episode:
            return [(0, count)]
        second = self.episode - chunk.first % self.episode
        return pairwise([0, *range(second, count, self.episode), count])


class Scoring:
    """Every measure of one trial, so far."""

    def __init__(self, stream: Stream) -> None:
        self.measures = {name: measure(stream) for name, measure in MEASURES.items()}
        self.counts = Counts(stream.schema.classes)
        self.seconds = 0.0
        self.scored = _ScoredSteps(stream)

    def play(self, turns: Turns, chunks: Iterable[Chunk], clock: Callable[[], float] = perf_counter) -> None:
        for chunk in chunks:
            began = clock()
            predictions = turns.predictions(chunk)
            self.seconds += clock() - began
            self.counts.add(chunk.ys, predictions)
            for name in _FOLDING:
                self.measures[name].add(chunk, predictions)
            if hasattr(turns.learner, "guarantee_from"):
                self.scored.add(chunk)

    def score(self, learner: Learner) -> Score:
        """Ends the trial. `learner` is that of the last episode."""
        if end_of_trial := getattr(learner, "end_of_trial", None):
            end_of_trial()
        ending = Ending(self.counts, learner)
        values = {name: measure.value(ending) for name, measure in self.measures.items()}
        error = self.measures["error"]
        assert isinstance(error, Error)
        return Score(values, self.counts.mistakes, self.seconds, self._bound(learner), error.curves)

    def _bound(self, learner: Learner) -> float | None:
        bound = getattr(learner, "guarantee", None)
        if hasattr(learner, "guarantee_from") and self.scored.run_to_the_end():
            bound = learner.guarantee_from(self.scored.first, self.scored.life)
        return bound if isinstance(bound, float) else None


class _ScoredSteps:
    """Which steps of a learner's life are scored. A life is an episode, or else the whole trial."""

    def __init__(self, stream: Stream) -> None:
        self.life = stream.source.episode or stream.steps
        self.lives = stream.steps // self.life
        self.first, self.count = self.life, 0

    def add(self, chunk: Chunk) -> None:
        rows = np.arange(len(chunk.ys)) if chunk.scored is None else np.flatnonzero(chunk.scored)
        self.first = int(((chunk.first + rows) % self.life).min(initial=self.first))
        self.count += len(rows)

    def run_to_the_end(self) -> bool:
        """Whether they are all the steps of each life from `first` on."""
        return self.count == self.lives * (self.life - self.first)


def play(turns: Turns, stream: Stream, chunks: Iterable[Chunk]) -> Score:
    """A whole trial, with no guard against a learner that breaks the rules."""
    scoring = Scoring(stream)
    scoring.play(turns, chunks)
    return scoring.score(turns.learner)
