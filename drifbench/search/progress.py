"""Shows the many short runs of a search as one piece of work, with one estimate of the time left."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from drifbench.engine.status import Status
from drifbench.errors import counted
from drifbench.render.progress import MOST_LINES, Progress
from drifbench.render.text import duration, printable, roughly

IDLE = Status(
    done=0, trials=0, failed=0, done_steps=0, steps=0, workers=0, seconds_left=0, compiling=False, longest=""
)


class RoundProgress(Progress):
    """Stands in for the display of one run. It shows nothing, and keeps the way to ask for the status."""

    def __init__(self) -> None:
        super().__init__(shown=False)
        self.current: Callable[[], Status] = lambda: IDLE

    @contextmanager
    def following(self, status: Callable[[], Status]) -> Iterator[None]:
        self.current = status
        yield


class SearchProgress(Progress):
    def __init__(self, shown: bool) -> None:
        super().__init__(shown)
        self.steps = 0  # that the whole search is expected to take
        self.done_steps = 0  # in finished rounds, stored ones included
        self.played_steps = 0  # those of them that were not stored
        self.first_step: float | None = None  # when it was played; starting and compiling are no guide
        self.running = RoundProgress()

    @contextmanager
    def searching(self, steps: int) -> Iterator[None]:
        self.steps = steps
        with self.following(self._whole):
            yield

    @contextmanager
    def round(self, steps: int) -> Iterator[Progress]:
        """The display for the next run, of so many steps."""
        yield self.running
        finished, self.running = self.running, RoundProgress()
        self.played_steps += finished.current().done_steps
        self.done_steps += steps

    def _whole(self) -> Status:
        now = self.running.current()
        played, done = self.played_steps + now.done_steps, self.done_steps + now.done_steps
        if self.first_step is None and played and not now.compiling:
            self.first_step, self.uncounted = monotonic(), played
        steps, left = max(self.steps, self.done_steps + now.steps), 0.0
        if self.first_step is not None and played > self.uncounted:
            left = (steps - done) * (monotonic() - self.first_step) / (played - self.uncounted)
        return now._replace(done_steps=done, steps=steps, seconds_left=left)

    def _summary(self, status: Status) -> str:
        if not status.done_steps:
            return "starting"
        summary = f"{roughly(status.done_steps)} of about {roughly(status.steps)} steps"
        return f"{summary} · {duration(status.seconds_left)} left" if status.seconds_left else summary

    def failed(self, candidates: list[str], message: str) -> None:
        self.say(
            f"\nLeft out {counted(len(candidates), 'candidate')} that failed, first {candidates[0]}:", "red"
        )
        self.say("\n".join(f"  {line:.400}" for line in printable(message).splitlines()[-MOST_LINES:]))
