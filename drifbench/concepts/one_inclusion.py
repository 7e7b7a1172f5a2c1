"""The one-inclusion graphs of a finite class with exceptions, oriented by maximum flow.

A labelling of some of the n points is an index into an array of shape (3,) * n: on each point's axis it is
0, 1 or UNSEEN. So the labellings of one set of points are a view of that array, a cube of shape (2, 2, …).
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from drifbench.concepts import ring
from drifbench.model.kernel import kernel
from drifbench.model.types import UNLABELLED, Bools, Floats, Ints

UNSEEN = 2
Distances = NDArray[np.int8]
Arrows = NDArray[np.uint16]  # for each vertex, a bit for each axis along which an edge leaves it


class Labellings:
    """How far each labelling of each set of points is from a class. A set has bit i for point i."""

    def __init__(self, matrix: Bools) -> None:
        self.points = points = matrix.shape[1]
        distances = np.full((2,) * points, points, np.int8)
        distances[tuple(matrix.T.astype(np.intp))] = 0
        for _ in range(points):  # each round takes the first axis, and puts it back last
            zero, one = distances
            distances = np.stack(
                (np.minimum(zero, one + 1), np.minimum(one, zero + 1), np.minimum(zero, one)), -1
            )
        self.distances: Distances = distances

    @cached_property
    def radii(self) -> Distances:
        """For each set, the exceptions that the class needs to shatter it."""
        radii = self.distances
        for _ in range(self.points):
            radii = np.stack((radii[UNSEEN], np.maximum(radii[0], radii[1])), -1)
        return radii.ravel(order="F")

    def dimension(self, exceptions: int = 0, within: int = -1) -> int:
        """The VC dimension of the class with up to so many exceptions, on a set of points."""
        shattered = np.flatnonzero(self.radii <= min(exceptions, self.points))
        return int(np.bitwise_count(shattered[shattered & ~within == 0]).max())

    def cube(self, points: int) -> tuple[slice | int, ...]:
        """The index of all labellings of a set."""
        return tuple(slice(UNSEEN) if points >> i & 1 else UNSEEN for i in range(self.points))


def orient(distances: Distances, exceptions: int, most: int) -> Arrows:
    """Orients the graph on the labellings within `exceptions` of a class, with out-degrees up to `most`.

    An edge points to the end that is nearer the class, or on a tie to label 0, unless the flow turns it
    round. `most` must be at least the VC dimension of those labellings, which always suffices (Haussler,
    Littlestone and Warmuth). Bit i of a vertex's number, and of its arrows, is for axis i.
    """
    flat, bits = distances.ravel(order="F"), 1 << np.arange(distances.ndim)
    vertices = np.flatnonzero(flat <= exceptions)
    here, across = vertices[:, None], vertices[:, None] ^ bits
    leaves = (flat[across] < flat[here]) | ((flat[across] == flat[here]) & (across < here))
    arrows = np.zeros(len(flat), np.uint16)
    arrows[vertices] = leaves @ bits
    excess = leaves.sum(axis=1) - most
    if excess.max() > 0:
        tails, heads = _turned(np.broadcast_to(here, across.shape)[leaves], across[leaves], vertices, excess)
        for ends in (tails, heads):
            np.bitwise_xor.at(arrows, ends, (tails ^ heads).astype(np.uint16))
    return arrows.reshape(distances.shape, order="F")


def _turned(tails: Ints, heads: Ints, vertices: Ints, excess: Ints) -> tuple[Ints, Ints]:
    """The edges to turn round: paths from vertices with too many edges out to vertices with room for more."""
    from scipy.sparse import csr_array  # slow to import, and seldom needed
    from scipy.sparse.csgraph import maximum_flow

    source, sink = int(vertices[-1]) + 1, int(vertices[-1]) + 2
    starts = np.concatenate((tails, np.where(excess > 0, source, vertices))).astype(np.int32)
    ends = np.concatenate((heads, np.where(excess > 0, vertices, sink))).astype(np.int32)
    capacities = np.concatenate((np.ones(len(tails)), np.abs(excess))).astype(np.int32)
    result = maximum_flow(csr_array((capacities, (starts, ends)), shape=(sink + 1, sink + 1)), source, sink)
    if result.flow_value < excess[excess > 0].sum():
        raise ValueError("the graph has no orientation with so small an out-degree")
    flow = result.flow.tocoo()
    used = (flow.data > 0) & (flow.row < source) & (flow.col < source)
    return flow.row[used].astype(np.int64), flow.col[used].astype(np.int64)


class Graphs:
    """The oriented graph of each set of points, made when it is first needed."""

    def __init__(self, labellings: Labellings, exceptions: int) -> None:
        self.labellings, self.exceptions = labellings, min(exceptions, labellings.points)
        self.arrows: Arrows = np.zeros(labellings.distances.shape, np.uint16)
        self.ready: Bools = np.zeros(1 << labellings.points, np.bool_)
        self._alike: dict[tuple[int, bytes], Arrows] = {}  # a symmetric class looks the same on many sets

    def prepare(self, points: int) -> None:
        cube = self.labellings.cube(points)
        distances = self.labellings.distances[cube]
        if (key := (distances.ndim, distances.tobytes())) not in self._alike:
            most = self.labellings.dimension(self.exceptions, points)
            self._alike[key] = orient(distances, self.exceptions, most)
        self.arrows[cube], self.ready[points] = self._alike[key], True


# Places in `state`: the set of points in the window, their labelling, and the set whose graph is needed.
SEEN, LABELLING, WANTED = range(3)


class GraphWindow(ring.RingWindow):
    """Prices labels so that the exception tracker follows the oriented graph.

    The graph's coordinates are the query and the window's distinct points, each with its latest label. A
    label costs its vertex's distance from the class, but at a point already seen, or on an edge, the answer
    costs 0 and the other label 1.
    """

    def __init__(self, size: int, graphs: Graphs) -> None:
        super().__init__(size)
        points = graphs.labellings.points
        self.graphs, self.strides = graphs, 3 ** np.arange(points - 1, -1, -1)
        self.counts, self.labels = np.zeros(points, np.int64), np.full(points, UNSEEN)
        self.state = np.array([0, 3**points - 1, 0])

    def run(self, xs: Floats, ys: Ints, costs: Ints) -> None:
        graphs, done = self.graphs, 0
        tables = graphs.labellings.distances.ravel(), graphs.arrows.ravel(), graphs.ready, graphs.exceptions
        own = self.strides, self.counts, self.labels, self.state
        while (done := _run(*tables, *own, self.ring, self.cursor, xs, ys, done, costs)) < len(ys):
            graphs.prepare(int(self.state[WANTED]))


@kernel
def column(xs: Floats, t: int, points: int) -> int:
    """The column of a table that row t of `xs` names."""
    if xs.shape[1] != 1 or not 0 <= xs[t, 0] < points or xs[t, 0] != int(xs[t, 0]):
        raise ValueError("a point of a table is (column,), with columns counted from 0")
    return int(xs[t, 0])


@kernel
def _relabel(strides: Ints, labels: Ints, state: Ints, point: int, label: int) -> None:
    state[LABELLING] += (label - labels[point]) * strides[point]
    state[SEEN] = state[SEEN] & ~(1 << point) | (label != UNSEEN) << point
    labels[point] = label


@kernel
def _run(
    distances: Distances,
    arrows: Arrows,
    ready: Bools,
    exceptions: int,
    strides: Ints,
    counts: Ints,
    labels: Ints,
    state: Ints,
    held: Floats,
    cursor: Ints,
    xs: Floats,
    ys: Ints,
    start: int,
    costs: Ints,
) -> int:
    """Plays from row `start` until it needs a graph that is not ready, and returns the row reached."""
    for t in range(start, len(ys)):
        point = column(xs, t, len(labels))
        c0, c1 = labels[point], 1 - labels[point]
        if labels[point] == UNSEEN:
            zero = state[LABELLING] - UNSEEN * strides[point]
            c0, c1 = distances[zero], distances[zero + strides[point]]
            if max(c0, c1) <= exceptions:
                state[WANTED] = state[SEEN] | 1 << point
                if not ready[state[WANTED]]:
                    return t
                axis = 0
                for earlier in range(point):
                    axis += state[SEEN] >> earlier & 1
                c0 = arrows[zero] >> axis & 1
                c1 = 1 - c0
        costs[0, t], costs[1, t] = c0, c1
        if ys[t] != UNLABELLED:
            counts[point] += 1
            _relabel(strides, labels, state, point, ys[t])
            _, old_point, old_label = ring.push(held, cursor, 0, float(point), ys[t])
            if old_label != UNLABELLED:
                old = int(old_point)
                counts[old] -= 1
                _relabel(strides, labels, state, old, labels[old] if counts[old] else UNSEEN)
    return len(ys)
