"""What a task's protocol means for a learner that is tuned to the drift."""

from drifbench import Task


def drift_between_labels(task: Task) -> tuple[float, float]:
    """γ and δ from one labelled example to the next, on average. A delay moves no label nearer another."""
    return task.gamma / task.reveal, task.delta / task.reveal


def is_told_at_once(task: Task) -> bool:
    """Whether every label comes straight after its point, as every guarantee assumes."""
    return task.delay == 1 and task.reveal == 1
