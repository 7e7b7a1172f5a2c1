"""Holds `play` to `predict` at seeded steps over the whole of a trial."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np
from numpy.random import Generator

from drifbench.engine.handover import NOT_ASKED, Exchange
from drifbench.engine.routes import fastest, sees_whole_rows
from drifbench.errors import RuleError
from drifbench.model.labels import as_labels
from drifbench.model.learner import CompiledLearner, Learner
from drifbench.model.types import UNLABELLED, Labels

CHECKS = 32  # in a trial, unless their gap would leave these limits
LEAST_GAP, MOST_GAP = 40, 8192
LOOKS = 32  # rows that are searched for a likely mistake
TRIES = 3  # of one check, to find a mistake


def usual_gap(steps: int) -> int:
    return min(max(steps // CHECKS, LEAST_GAP), MOST_GAP)


class SpotChecks:
    """A route that cuts the rows once in each `gap`, asks `predict` for the next row, and compares.

    `predict` cannot see ahead, so a `play` that does must differ from it where it avoids a mistake. Since
    mistakes are rare, the cut moves on to a row that the learner, as it stands, would get wrong.
    Time inside `aside()` is the guard's, not the learner's.
    """

    def __init__(self, gap: int, rng: Generator, aside: Callable[[], AbstractContextManager[object]]) -> None:
        self.gap, self.rng, self.aside = gap, rng, aside
        self.rows_done = self.steps_done = 0
        self.checks = self.tries = 0
        self.next_check = self._draw()

    def _draw(self) -> int:
        """One row of the next gap, counted from the start of the trial."""
        self.checks += 1
        return int((self.checks - self.rng.random()) * self.gap)

    def __call__(self, learner: Learner, rows: Exchange, classes: int) -> Labels:
        if not sees_whole_rows(learner, rows):
            return fastest(learner, rows, classes)
        count = len(rows.ys)
        predictions = np.empty(count, np.int16)
        done, expected = 0, None  # what `predict` said of the row at `done`

        def play_up_to(end: int) -> None:
            nonlocal done, expected
            if done < end:
                predictions[done:end] = fastest(learner, rows.between(done, end), classes)
                if expected is not None and predictions[done] != expected:
                    raise self._objection(rows, done)
                done, expected = end, None

        while True:
            first_unchecked = done if expected is None else done + 1
            cut = max(self.next_check - self.rows_done, first_unchecked)
            if cut >= count:
                break
            play_up_to(cut)
            with self.aside():
                cut += _likely_mistake(learner, rows.between(cut, cut + min(self.gap // TRIES, LOOKS)))
            play_up_to(cut)
            if rows.answers[cut] != NOT_ASKED:
                with self.aside():
                    (expected,) = as_labels([learner.predict(tuple(rows.xs[cut].tolist()))], 1, classes)
            self.tries += 1
            # A right prediction tells nothing, and a row without its label cannot show a look at that.
            if (expected != rows.answers[cut] and rows.ys[cut] != UNLABELLED) or self.tries == TRIES:
                self.next_check, self.tries = self._draw(), 0
        play_up_to(count)
        self.rows_done += count
        self.steps_done += _steps(rows, count)
        return predictions

    def _objection(self, rows: Exchange, row: int) -> RuleError:
        return RuleError(
            f"play differs from predict at step {self.steps_done + _steps(rows, row)}, so it may be looking "
            "ahead. Prediction t may use only xs[:t + 1] and ys[:t], and predict must change nothing"
        )


def _steps(rows: Exchange, end: int) -> int:
    return end if rows.plain else int(np.count_nonzero(rows.answers[:end] != NOT_ASKED))


def _likely_mistake(learner: Learner, rows: Exchange) -> int:
    """The first row that the learner would get wrong without learning more; else the first that is asked."""
    asked = rows.answers != NOT_ASKED
    if isinstance(learner, CompiledLearner):
        guesses = learner.advance(rows.xs.copy(), np.zeros(len(asked), np.int64), False)
        wrong = asked & (guesses != rows.answers)
        return int(wrong.argmax() if wrong.any() else asked.argmax())
    for row in np.flatnonzero(asked).tolist():
        if learner.predict(tuple(rows.xs[row].tolist())) != rows.answers[row]:
            return int(row)
    return int(asked.argmax())
