"""Points, noise and weights follow what the blocks state."""

import numpy as np
import pytest
from drifbench.adversaries._motion import events, phases
from drifbench.learners.constant import Constant
from playing import Scripted, assert_mean, errors, unrolled
from scipy import stats

from drifbench import Block, Ramp, Recording
from drifbench.concepts import Segments, Thresholds
from drifbench.errors import RuleError
from drifbench.model.motion import bounce
from drifbench.model.stream import Stream

STEPS = 60_000
LEVEL = 1e-4  # of each statistical test


def assert_chances(happened, chances):
    assert abs(np.sum(happened - chances)) <= 4 * np.sqrt(np.sum(chances * (1 - chances) + 0 * happened))


def test_cells_are_drawn_by_a_mass_that_ramps():
    ends = np.array([[0.7, 0, 0.1, 0.2, 0], [0, 0, 0.3, 0.2, 0.5]])
    block = Block(np.zeros(5), steps=STEPS, mass=Ramp([0, STEPS], ends))
    copies = unrolled(Scripted(Thresholds(5), [block]), STEPS).xs[:, 0]
    for part in np.split(np.arange(STEPS), 3):
        for copy in range(5):
            assert_chances(copies[part] == copy, np.interp(part, [0, STEPS], ends[:, copy]))


def test_points_are_uniform_within_intervals_grids_and_atoms():
    cells = Segments([0.2, 0.1, 0.3], [0.6, 0.9, 0.3], copy=[0, 1, 2], points=[0, 4, 1])
    stream = unrolled(Scripted(Thresholds(3), [Block([0.3, 0.5, 0.3], steps=STEPS, cells=cells)]), STEPS)
    interval, grid, atom = (stream.xs[stream.xs[:, 0] == copy, 1] for copy in range(3))
    assert stats.kstest(interval, stats.uniform(0.2, 0.4).cdf).pvalue > LEVEL
    places, counts = np.unique(grid, return_counts=True)
    assert places == pytest.approx([0.3, 0.5, 0.7, 0.9]) and stats.chisquare(counts).pvalue > LEVEL
    assert set(atom) == {0.3}
    assert (stream.ys == (stream.xs[:, 1] <= np.where(stream.xs[:, 0] == 1, 0.5, 0.3))).all()


RISING = np.linspace(0, 0.5, STEPS)[:, None]


@pytest.mark.parametrize("setting", ["noisy", "agnostic"])
@pytest.mark.parametrize("noise", [0.2, [0.4, 0], RISING, RISING * [1, 0.2]], ids=range(4))
def test_labels_are_flipped_as_each_step_and_cell_states(noise, setting):
    def play(noise, chunk):
        block = Block([0.3, 0.8], steps=STEPS, noise=noise)
        return unrolled(Scripted(Thresholds(2), [block], setting=setting), STEPS, chunk)

    stream, clean = play(noise, 7001), play(None, None)
    assert (stream.best == clean.ys).all() and (stream.ys == play(noise, None).ys).all()
    copies = stream.xs[:, 0].astype(int)
    chances = np.broadcast_to(noise, (STEPS, 2))[np.arange(STEPS), copies]
    groups = 4 * copies + 2 * stream.best + (np.arange(STEPS) < STEPS // 2)
    for group in range(8):
        assert_chances((stream.ys != stream.best)[groups == group], chances[groups == group])


def test_error_under_noise_is_the_excess_over_the_best_concept():
    noisy = Scripted(Thresholds(1), [Block([0.3], steps=STEPS, noise=0.2)], setting="noisy")
    assert_mean(errors(Constant, noisy, STEPS, 12), 0.3 * (1 - 2 * 0.2), resolution=0.03)


@pytest.mark.parametrize("noise", [0.0, 0.25])
def test_a_proposal_changes_the_variance_but_not_the_error(noise):
    scored = np.arange(STEPS) % 4 == 3
    block = Block([1, 0], mass=[1e-5, 1 - 1e-5], proposal=[1 - 1e-1, 1e-1], scored=scored, noise=noise)
    rare = Scripted(Thresholds(2), [block], setting="noisy")
    assert_mean(errors(Constant, rare, STEPS, 12), 1e-5 * (1 - 2 * noise), resolution=0.03)
    assert (unrolled(rare, STEPS).xs[~scored, 0] == 0).sum() < 6


def test_the_first_tenth_is_unscored_unless_there_are_episodes():
    blocks = [Block([0.5], steps=100)]
    assert unrolled(Scripted(Thresholds(1), blocks), 100, 3).scored.tolist() == [False] * 10 + [True] * 90
    assert unrolled(Scripted(Thresholds(1), blocks, episode=50), 100).scored.all()


class Recorded(Recording):
    concepts, length = Thresholds(1), 10

    def examples(self):
        for rows in np.split(np.arange(10), [3, 3]):
            yield np.column_stack((0 * rows, rows)), rows % 2


@pytest.mark.parametrize("chunk", [None, 1, 4])
def test_a_recording_is_replayed_in_order_and_scored_whole(chunk):
    chunks = list(Stream(Recorded(), "stream", 8, chunk))
    assert np.concatenate([one.xs[:, 1] for one in chunks]).tolist() == list(range(8))
    assert np.concatenate([one.ys for one in chunks]).tolist() == [0, 1] * 4
    assert all(one.scored is None and one.delta is None for one in chunks)
    with pytest.raises(RuleError, match="ended after 10 of 11"):
        list(Stream(Recorded(), "stream", 11, chunk))


def test_bounce_folds_the_line():
    assert bounce([-0.25, 0.25, 1, 1.25, 2.25]).tolist() == [0.25, 0.25, 1, 0.75, 0.25]


@pytest.mark.parametrize("chance", [0, 0.01, 0.3, 1])
def test_events_happen_as_often_as_asked(chance):
    assert_chances(events(np.random.default_rng(0), STEPS, chance), chance)


@pytest.mark.parametrize("period", [1, 7, 64, 1000])
def test_bits_change_between_phases_and_never_within_one(period):
    pieces = phases(np.random.default_rng(0), 50, period)
    rows = [bits[(offset + np.arange(n)) // period] for n, offset, bits in (next(pieces) for _ in range(3))]
    changed = np.diff(np.concatenate(rows), axis=0).any(axis=1)
    assert (changed == (np.arange(1, len(changed) + 1) % period == 0)).all()
