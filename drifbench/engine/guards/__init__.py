"""What holds a plug-in learner to the rules in every trial.

A verdict depends on its trial alone, with one exception: state that cannot be undone, as in a file, spoils
the learner's later trials too, so they fail.
"""
