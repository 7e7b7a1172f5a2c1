"""The `field` suite, with the classifier that the page on experiments brings to it."""

import re
from pathlib import Path

import drifbench

PAGE = Path(__file__).parents[2] / "docs" / "experiments.md"


def test_every_learner_plays_every_stream_and_then_only_a_newcomer_does(write):
    write("reset_tree.py", re.search(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[1])
    options = {"steps": 20, "seeds": 1, "inline": True, "progress": False}
    first = drifbench.run("field", **options).trials
    assert len(first) == 5 * 12 and first["accuracy"].notna().all()
    assert first["bayes_error"].notna().sum() == 5 * 9

    both = drifbench.run("field", learners="reset_tree.py", **options).trials
    newcomer = both["learner"] == "ResetTree"
    assert newcomer.sum() == 12 and both["accuracy"].notna().all()
    assert sorted(both.loc[~newcomer, "seconds"]) == sorted(first["seconds"])
