"""Built-ins make the mistakes that they made in release 0.1.0, on which users' baselines rest."""

from pathlib import Path

import pandas as pd
from plugged import run


def test_the_mistakes_are_those_of_the_first_release():
    recorded = pd.read_csv(Path(__file__).with_name("mistakes.csv"), index_col="scenario").stack().dropna()
    scenarios, learners = (recorded.index.unique(level).tolist() for level in (0, 1))
    trials = run(*learners, adversaries=scenarios, steps=2000).trials
    now = trials.set_index(["scenario", "learner"])["mistakes"]
    assert len(recorded) > 250
    assert now[recorded.index].to_dict() == recorded.to_dict()
