"""What holds a plug-in to the rules in every trial.

A verdict depends on its trial alone, with one exception: state that cannot be undone, as in a file, spoils
the plug-in's later trials too, so they fail.
"""
