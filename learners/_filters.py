"""Bayesian filters for one moving boundary: a point with one label below it and the other above.

Each kernel works on filter k alone, and a belief has an array for each field, so a loop over k compiles to
vector instructions. Single precision doubles their number of lanes; a bare literal would undo that.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from drifbench import kernel


class Motion(NamedTuple):
    """How a boundary may move, in the units of a scale σ.

    One that moves σ² for each point on its copy can be known to about σ, and that lasts about 1/σ points.
    """

    filters: int  # with scales spread geometrically from FASTEST to `slowest`
    step: float  # the variance of a random step, over σ³
    overdue: float = 0  # what that variance gains for each 1/σ points since the last mistake
    speed: float = 0  # over σ²
    run: float = 1  # the points for which a speed lasts, times σ
    noisy: bool = False  # whether it expects wrong labels
    # After a jump a belief is far from Student's t, so some filters depart from Bayes' moments:
    shift: float = 1  # they take this multiple of the change in the mean,
    widening: float = 1  # and this multiple of a rise in the variance
    slowest: float = 2.0**-12


MOTIONS = {  # 48 filters in all, which fill whole vector registers
    "jumps and random walks": Motion(13, step=0.14, overdue=0.35, widening=1.35),
    "jumps of one size": Motion(11, step=0.11, overdue=1.2, shift=0.87, widening=0.11, slowest=2.0**-10),
    "anything, under noise": Motion(13, step=0.33, speed=0.55, run=2.5, noisy=True),
    "long runs": Motion(5, step=0.001, speed=1, run=30),
    "short or uneven runs": Motion(5, step=0.75, overdue=0.1, speed=1.8, run=5),
    "unused": Motion(1, step=1),  # its place in the vote goes to a rule that is no filter
}
FASTEST = 0.16
MOST_OVERDUE = float32(2.2)  # in units of 1/σ points

ZERO, HALF, ONE, TWO, THREE = map(float32, (0, 0.5, 1, 2, 3))
WIDEST = float32(1 / 12)  # the variance of a boundary that could be anywhere in a range of length 1

_EACH = [
    (scale, *kind) for kind in MOTIONS.values() for scale in np.geomspace(FASTEST, kind.slowest, kind.filters)
]
SCALE, _, _STEP, _OVERDUE, _SPEED, _RUN, NOISY, SHIFT, WIDENING, _ = np.array(_EACH, float32).T.copy()
STEP_VAR, OVERDUE_VAR, SPEED_VAR = _STEP * SCALE**3, _OVERDUE * SCALE**3, (_SPEED * SCALE**2) ** 2
KEEP = 1 - SCALE / _RUN  # the share of its speed that a boundary keeps at a step
PUSH_VAR = (1 - KEEP**2) * SPEED_VAR
FILTERS = len(SCALE)

Belief = Any  # a record with these fields
_MOMENTS = ["place", "speed", "place_var", "speed_var", "covariance"]
FIELDS = [(name, float32, (FILTERS,)) for name in (*_MOMENTS, "side", "nearness", "evidence")]


@kernel
def start(belief: Belief, k: int, place: float) -> None:
    """Forgets all that it knew."""
    belief.place[k], belief.place_var[k], belief.speed_var[k] = place, WIDEST, SPEED_VAR[k]
    belief.speed[k] = belief.covariance[k] = 0


@kernel
def look(belief: Belief, k: int, point: float32) -> None:
    """Sets `side` to P(the boundary is above the point) − P(it is below), by Student's t with ν = 4."""
    offset = belief.place[k] - point
    nearness = ONE / np.sqrt(TWO * belief.place_var[k] + offset * offset)
    u = offset * nearness
    belief.nearness[k], belief.side[k] = nearness, HALF * u * (THREE - u * u)


@kernel
def update(belief: Belief, k: int, point: float32, sign: float32) -> None:
    """Bayes' rule, kept to two moments, for the likelihood 1 ± sign·`evidence` above and below the point."""
    nearness, place_var, covariance = belief.nearness[k], belief.place_var[k], belief.covariance[k]
    evidence = sign * belief.evidence[k]
    # Twice the chance of this label. Far out in the tail the sum rounds to nothing, but the bound is exact.
    narrowness = place_var * nearness * nearness
    chance = max(ONE + evidence * belief.side[k], THREE * HALF * narrowness * narrowness)
    pull = evidence * nearness * nearness * nearness / chance
    shift = TWO * place_var * pull
    spread = THREE * (point - belief.place[k]) * pull - shift * shift
    shift, spread = shift * SHIFT[k], min(spread, ZERO) + max(spread, ZERO) * WIDENING[k]
    belief.place[k] += place_var * shift
    belief.speed[k] += covariance * shift
    belief.place_var[k] += place_var * place_var * spread
    belief.covariance[k] += place_var * covariance * spread
    belief.speed_var[k] += covariance * covariance * spread


@kernel
def move(belief: Belief, k: int, since_mistake: float32) -> None:
    """One step of its motion."""
    covariance, speed_var = belief.covariance[k], belief.speed_var[k]
    step_var = STEP_VAR[k] + OVERDUE_VAR[k] * min(since_mistake * SCALE[k], MOST_OVERDUE)
    place_var = belief.place_var[k] + TWO * covariance + speed_var + step_var
    # A belief that would grow wider than the domain fades towards its middle, which is 0, instead.
    fade = min(WIDEST / place_var, ONE)
    belief.place[k] = min(max(fade * belief.place[k] + belief.speed[k], -HALF), HALF)
    belief.speed[k] *= KEEP[k]
    belief.place_var[k] = fade * place_var
    belief.covariance[k] = fade * KEEP[k] * (covariance + speed_var)
    belief.speed_var[k] = KEEP[k] * KEEP[k] * speed_var + PUSH_VAR[k]
