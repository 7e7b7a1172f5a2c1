"""On a file, a learner plays only once if it draws nothing. A draw from a copy of its generator counts."""

import copy
import pickle

import pytest
from plugged import run

from drifbench import Learner, Spec

GENERATOR_OF = {
    "shallow task": lambda task: copy.copy(task).rng,
    "deep task": lambda task: copy.deepcopy(task).rng,
    "deep generator": lambda task: copy.deepcopy(task.rng),
    "pickled task": lambda task: pickle.loads(pickle.dumps(task)).rng,
}


class Guesses(Learner):
    def __init__(self, task, way: str):
        self.rng, self.next = GENERATOR_OF[way](task), 0

    def predict(self, x):
        return self.next

    def learn(self, x, y):
        self.next = int(self.rng.integers(2))


@pytest.mark.parametrize("way", GENERATOR_OF)
def test_each_seed_is_played(way, write):
    write("rows.csv", "x,y\n" + "1,0\n2,1\n" * 100)
    trials = run(Spec(Guesses, way=way), adversaries="replay(path=rows.csv, target=y)", seeds=4).trials
    assert not trials["deterministic"].any() and trials["mistakes"].nunique() > 1
