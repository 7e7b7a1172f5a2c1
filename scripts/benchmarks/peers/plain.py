"""Plain learners, with both libraries' method names."""

from collections import deque
from math import dist


class Discounted:
    """Predicts the label with the larger discounted count. It never looks at its input."""

    def __init__(self, task=None):
        self.score = 0.0

    def predict(self, x):
        return self.score > 0

    def learn(self, x, y):
        self.score = 0.99 * self.score + 2 * y - 1

    predict_one, learn_one = predict, learn


class Nearest:
    """Predicts the label of the nearest of the last 20 points."""

    def __init__(self, task=None):
        self.recent = deque(maxlen=20)

    def predict(self, x):
        return min(self.recent, key=lambda old: dist(old[0], x), default=(x, False))[1]

    def learn(self, x, y):
        self.recent.append((x, y))

    def predict_one(self, x):
        return self.predict(tuple(x.values()))

    def learn_one(self, x, y):
        self.learn(tuple(x.values()), y)
