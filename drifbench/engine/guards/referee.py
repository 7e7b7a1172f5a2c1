"""Plays a plug-in learner's trial so that it fails if the learner looks ahead or carries state over.

During the trial, `SpotChecks` holds `play` to `predict`. Afterwards a new learner with the same seed plays
the opening again, cut at other steps, and must predict the same. It plays all of the trial again if the
learner's code has changed a shared value, and for a learner with `play` on every twentieth seed. Large
values and caches are slow to look at, so they are watched only in the first trial of each scenario.
"""

from collections.abc import Iterator
from contextlib import nullcontext

import numpy as np

from drifbench.adapters import repeatable
from drifbench.engine.feed import Feed, Seat
from drifbench.engine.guards.shared_state import Place, SharedState
from drifbench.engine.guards.spot_checks import SpotChecks, usual_gap
from drifbench.engine.heartbeat import Heartbeat
from drifbench.engine.loaded import LoadedLearner, LoadedScenario
from drifbench.engine.trial import Score, Scoring, Turns
from drifbench.errors import RuleError
from drifbench.model.labels import first_difference
from drifbench.model.seeds import generator
from drifbench.model.source import Chunk
from drifbench.model.types import Labels
from drifbench.plan.entry import active

OPENING_SHARE = 100  # one step in so many is played again...
SHORT_OPENING, SHORT_SHARE = 200, 10  # ...or of a short trial, up to so many steps and one in so many
AUDITED_SEEDS = 20
MOST_AGAIN = 1 << 20  # steps, so that memory stays flat
LEAST_GAP_AGAIN, CHECKS_AGAIN = 20, 200


class Referee:
    """For one learner in one process."""

    def __init__(self, learner: LoadedLearner, heartbeat: Heartbeat) -> None:
        self.learner, self.heartbeat = learner, heartbeat
        entry = learner.entry
        with active(entry):
            self.state = SharedState(entry.plugin.value, whole_package=not entry.foreign)
        self.harmless: set[tuple[LoadedScenario, str]] = set()  # scenarios, with a shared value that changes
        self.cleared: set[LoadedScenario] = set()  # scenarios on which a trial has passed
        self.lasting_objection: str | None = None

    def play(self, feed: Feed, seat: Seat, chunks: Iterator[Chunk]) -> tuple[Score, bool]:
        """The score, and whether the learner used a generator that nobody had seeded."""
        if self.lasting_objection:
            raise RuleError(self.lasting_objection)
        scoring = Scoring(feed.stream)
        checksums = self._checksums(feed)
        checks = SpotChecks(usual_gap(feed.steps), generator(f"{seat.name} checks"), self.heartbeat.paused)
        turns = _RememberingTurns(seat.build, feed.stream, feed.scenario.protocols, checks)
        with active(feed.scenario.entry, self.learner.entry), self.state.as_at_first() as changes:
            try:
                with repeatable(seat.name) as entropy:
                    scoring.play(turns, chunks, self.heartbeat.clock)
                lasting = sorted(name for name, _ in self._checksums(feed) - checksums)
                with self.heartbeat.paused():
                    score = scoring.score(turns.learner)
                    self._repeat(feed, turns, changes(), lasting)
            except BaseException:
                self.state.reset(changes())  # or the next trial would depend on this one
                raise
        self.cleared.add(feed.scenario)
        return score, entropy.drawn

    def _checksums(self, feed: Feed) -> set[tuple[str, int]]:
        if feed.scenario in self.cleared:
            return set()
        with self.heartbeat.paused():
            return self.state.checksums()

    def _repeat(
        self, feed: Feed, first: "_RememberingTurns", changed: list[Place], lasting: list[str]
    ) -> None:
        """`changed` can be put back as it was. `lasting` names what has changed and cannot."""
        has_play = hasattr(first.learner, "play")
        untried = {(feed.scenario, place.name) for place in changed} - self.harmless
        steps = max(feed.steps // OPENING_SHARE, min(feed.steps // SHORT_SHARE, SHORT_OPENING), 1)
        if untried or lasting or (has_play and feed.seed % AUDITED_SEEDS == 0):
            steps = feed.steps
        before = np.concatenate(first.remembered)[: min(steps, MOST_AGAIN)]
        step = self._play_again(feed, before)
        if step is None:
            self.harmless |= untried
            self.state.note_harmless(changed)
            return
        differ = f"two trials with the same seed differ at step {step}"
        if shared := [*(place.name for place in changed), *lasting]:
            cause = (
                f"state is shared between trials, through {' or '.join(shared[:3])}. Make all that "
                "changes in __init__, and not in the class, the module or a default argument"
            )
            if lasting:
                self.lasting_objection = f"two trials with the same seed differ: {cause}"
            raise RuleError(self.lasting_objection or f"{differ}: {cause}")
        if has_play:
            raise RuleError(
                f"{differ}, once the stream is cut into other chunks: play looks ahead, or loses state "
                "between chunks, or state outlives a trial"
            )
        # Whatever it keeps cannot be undone from here, so no later trial in this process would be its own.
        self.lasting_objection = (
            "two trials with the same seed differ: it keeps state outside the learner, as in a file or "
            "a library, or it depends on the clock or on the order of a set of objects. Make all that "
            "changes in __init__, and draw from task.rng"
        )
        raise RuleError(self.lasting_objection)

    def _play_again(self, feed: Feed, before: Labels) -> int | None:
        """Plays as many steps with a new learner, and returns the first at which it predicts otherwise."""
        stream, seat = feed.open(), feed.seat(self.learner)
        gap = max(feed.steps // CHECKS_AGAIN, LEAST_GAP_AGAIN)
        checks = SpotChecks(gap, generator(f"{seat.name} checks again"), nullcontext)
        turns = Turns(seat.build, stream, feed.scenario.protocols, checks)
        with repeatable(seat.name):
            for chunk in feed.chunks():
                expected = before[chunk.first : chunk.first + len(chunk.ys)]
                opening = Chunk(chunk.first, chunk.xs[: len(expected)], chunk.ys[: len(expected)])
                if (row := first_difference(turns.predictions(opening), expected)) is not None:
                    return chunk.first + row
                if chunk.first + len(expected) == len(before):
                    break
        return None


class _RememberingTurns(Turns):
    """Keeps the predictions that may be compared later."""

    remembered: list[Labels]

    def predictions(self, chunk: Chunk) -> Labels:
        predictions = super().predictions(chunk)
        if chunk.first == 0:
            self.remembered = []
        if chunk.first < MOST_AGAIN:
            self.remembered.append(predictions)
        return predictions
