"""What holds a plug-in learner to the rules in every trial. A verdict depends on its trial alone."""
