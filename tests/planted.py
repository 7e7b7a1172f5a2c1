"""Learners for the searches to work on. Each moves a threshold to any point that it gets wrong."""

import numpy as np

from drifbench import CompiledLearner, kernel


class _Follower(CompiledLearner):
    blind_copy, falls, calm, nap = -1, True, 2**62, 0

    def __init__(self, task):
        self.thresholds = np.full(task.d, 0.5)
        self.clock = np.zeros(2, np.int64)  # steps since a mistake, and steps of sleep that are left

    def advance(self, xs, ys, learn):
        predictions = np.empty(len(ys), np.bool_)
        flaws = self.blind_copy, self.falls, self.calm, self.nap
        _follow(self.thresholds, self.clock, *flaws, xs, ys, learn, predictions)
        return predictions


class Sound(_Follower):
    """It has no planted flaw."""


class Blind(_Follower):
    """It learns nothing on copy 2."""

    blind_copy = 2


class Upward(_Follower):
    """It follows only moves upwards."""

    falls = False


class Sleepy(_Follower):
    """After a while without a mistake, it stops learning for a while."""

    def __init__(self, task):
        super().__init__(task)
        window = (task.d / task.delta) ** 0.5
        self.calm, self.nap = round(4 * window), round(12 * window)


@kernel
def _follow(thresholds, clock, blind_copy, falls, calm, nap, xs, ys, learn, predictions):
    for t in range(len(ys)):
        copy, position = int(xs[t, 0]), xs[t, 1]
        predictions[t] = position <= thresholds[copy]
        if not learn:
            continue
        wrong = predictions[t] != ys[t]
        clock[0] = 0 if wrong else clock[0] + 1
        clock[1] = nap if clock[0] >= calm else max(clock[1] - 1, 0)
        if wrong and not clock[1] and copy != blind_copy and (falls or ys[t]):
            thresholds[copy] = position if ys[t] else np.nextafter(position, -np.inf)


class Momentum(CompiledLearner):
    """It overshoots a mistake by `gain` and `push`, and keeps a speed, of which `memory` lasts each step."""

    def __init__(self, task, gain: float = 1.0, push: float = 0.0, memory: float = 1.0):
        self.state, self.constants = np.zeros((2, task.d)), (gain, push, 1 - 1 / memory)

    def advance(self, xs, ys, learn):
        predictions = np.empty(len(ys), np.bool_)
        _coast(self.state[0], self.state[1], *self.constants, xs, ys, learn, predictions)
        return predictions


@kernel
def _coast(thresholds, speeds, gain, push, decay, xs, ys, learn, predictions):
    for t in range(len(ys)):
        copy = int(xs[t, 0])
        gap = xs[t, 1] - thresholds[copy]
        predictions[t] = gap <= 0
        if not learn:
            continue
        if predictions[t] != ys[t]:
            thresholds[copy] += gain * gap
            speeds[copy] += push * gap
        speeds[copy] = speeds[copy] * decay + 1e-30  # or it would fade into denormal numbers, which are slow
        thresholds[copy] = min(max(thresholds[copy] + speeds[copy], 0.0), 1.0)
