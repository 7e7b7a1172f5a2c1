"""The ways to take a learner through the rows of an exchange. All must give the same predictions."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from drifbench.adapters import is_plain_estimator
from drifbench.engine.handover import NOT_ASKED, Exchange
from drifbench.model.labels import as_labels
from drifbench.model.learner import CompiledLearner, Learner
from drifbench.model.types import UNLABELLED, Labels

Route = Callable[[Learner, Exchange, int], Labels]
"""Takes the number of classes too. Its prediction for a row that is not asked means nothing."""


def stepwise(learner: Learner, rows: Exchange, classes: int) -> Labels:
    """By `predict` and `learn`, which cannot see ahead."""
    if rows.plain and is_plain_estimator(learner):
        return as_labels(learner.step_through(rows.xs, rows.ys), len(rows.ys), classes)
    predict, learn = learner.predict, learner.learn
    points, labels = zip(*rows.xs.T.tolist(), strict=True), rows.ys.tolist()
    predictions = []
    if rows.plain:
        for x, y in zip(points, labels, strict=True):
            predictions.append(predict(x))
            learn(x, y)
    else:
        for x, y, answer in zip(points, labels, rows.answers.tolist(), strict=True):
            predictions.append(0 if answer == NOT_ASKED else predict(x))
            if y != UNLABELLED:
                learn(x, y)
    return as_labels(predictions, len(labels), classes)


def fastest(learner: Learner, rows: Exchange, classes: int) -> Labels:
    if _can_play(learner, rows):
        return as_labels(learner.play(rows.xs, rows.ys), len(rows.ys), classes)  # type: ignore[attr-defined]
    if isinstance(learner, CompiledLearner):
        return _run_by_run(learner, rows, classes)
    return stepwise(learner, rows, classes)


def sees_whole_rows(learner: Learner, rows: Exchange) -> bool:
    """Whether `fastest` gives the learner many rows at once, and so the chance to look ahead."""
    return _can_play(learner, rows) or isinstance(learner, CompiledLearner)


def _can_play(learner: Learner, rows: Exchange) -> bool:
    has_play = getattr(learner, "play", None) is not None
    return has_play and (rows.plain or getattr(learner, "takes_unlabelled", False))


def _run_by_run(learner: CompiledLearner, rows: Exchange, classes: int) -> Labels:
    """One call of `advance` for each run of labelled rows, and one for each run of unlabelled ones."""
    labelled = rows.ys != UNLABELLED
    edges = [0, *(np.flatnonzero(np.diff(labelled)) + 1).tolist(), len(labelled)]
    xs, ys, advance, learn = rows.xs, rows.ys.clip(min=0), learner.advance, bool(labelled[0])
    predictions = np.empty(len(ys))
    for start, end in pairwise(edges):
        predictions[start:end] = advance(xs[start:end], ys[start:end], learn)
        learn = not learn
    return as_labels(predictions, len(ys), classes)
