"""Shows a run as it goes, on standard error: a live bar, or a few plain lines where there is no terminal."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from drifbench.engine.schedule import Schedule
from drifbench.engine.status import Status
from drifbench.errors import counted
from drifbench.plan.plan import Plan
from drifbench.render.terminal import console, text
from drifbench.render.text import duration, printable, roughly

COMPILING = "Compiling the inner loops. This happens once, and later runs start at once."
MOST_CAUSES = 10
MOST_LINES = 14  # of a traceback
BAR_WIDTH = 20
LONG_START = 30.0  # seconds, after which the workers are not just slow to start
SHORTEST_GAP, LONGEST_GAP = 10.0, 600.0  # seconds between plain lines


class Progress:
    def __init__(self, shown: bool) -> None:
        self.console = console(stderr=True) if shown else Console(quiet=True)
        self.in_notebook = shown and self.console.is_jupyter
        if self.in_notebook:  # standard error would show as a warning, and Rich would box each line
            self.console = Console(force_jupyter=False, force_terminal=True)
        self.began = monotonic()

    def say(self, words: str, style: str = "") -> None:
        self.console.print(text(words, style), soft_wrap=self.in_notebook or not self.console.is_terminal)

    def describe_sources(self, plan: Plan) -> None:
        """Says what was read from each file, once however many scenarios play it."""
        summaries = (one.summary for one in plan.scenarios)
        for summary in dict.fromkeys(filter(None, summaries)):
            self.say(summary)

    def nothing_to_run(self, stored: int, folder: Path) -> None:
        self.say(f"Nothing to run: all {counted(stored, 'trial')} are already in {folder}.")

    def starting(self, schedule: Schedule, where: str, stored: int) -> None:
        tally = schedule.tally
        at_most = "at most " if schedule.repeats.held else ""
        line = f"Running {counted(tally.trials, 'trial')} ({at_most}{roughly(tally.steps)} steps) {where}"
        self.say(f"{line}; {stored:,} more are already stored." if stored else f"{line}.")

    def stopped(self, schedule: Schedule, folder: Path) -> None:
        saved = counted(schedule.tally.done + schedule.tally.copied, "finished trial")
        self.say(f"Stopped, with {saved} saved in {folder}. Run the same command again to go on.", "yellow")

    def finished(self, schedule: Schedule, folder: Path) -> None:
        tally = schedule.tally
        failed = f", {tally.failed:,} of them failed," if tally.failed else ""
        line = f"Played {counted(tally.done, 'trial')}{failed} in {duration(monotonic() - self.began)}"
        if tally.copied:
            line += f", and copied {tally.copied:,} more that no seed could change"
        if refused := sum(len(schedule.plan.seeds[pair.scenario]) for pair in schedule.not_applicable):
            line += f"; {refused:,} more {'was' if refused == 1 else 'were'} not applicable"
        self.say(f"{line}. The results are in {folder}.\n")

    @contextmanager
    def following(self, status: Callable[[], Status]) -> Iterator[None]:
        """Shows the status for as long as the block lasts."""
        self.status = status
        self.playing_since = 0.0
        if not self.in_notebook and self.console.is_terminal and not self.console.is_dumb_terminal:
            with Live(console=self.console, get_renderable=self._bar, transient=True, redirect_stdout=False):
                yield
            return
        done = threading.Event()
        if self.in_notebook:  # Rich's live display would need ipywidgets
            from IPython.display import display  # type: ignore[import-not-found, unused-ignore]

            output = display({"text/plain": ""}, raw=True, display_id=True)  # type: ignore[no-untyped-call, unused-ignore]
            thread = threading.Thread(target=self._update_notebook, args=[output, done])
        else:
            thread = threading.Thread(target=self._print_lines, args=[done])
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _summary(self, status: Status) -> str:
        if not status.workers and not status.done:
            return "starting workers" if monotonic() - self.began < LONG_START else "waiting for a free CPU"
        if not self.playing_since or (status.compiling and not status.done):
            self.playing_since = monotonic()
        parts = [f"{status.done:,}/{status.trials:,} trials"]
        if status.failed:
            parts.append(f"{status.failed:,} failed")
        if status.done_steps and (elapsed := monotonic() - self.playing_since) > 0.5:
            # Until a trial has ended there is no measured cost to go by, only the share of steps.
            left = status.seconds_left if status.done else elapsed * (status.steps / status.done_steps - 1)
            parts.append(f"{roughly(status.done_steps / elapsed)} steps/s")
            if left > (1 if status.longest else 0):  # nothing says when a trial that is overdue will end
                parts.append(f"{duration(left)} left")
        return " · ".join(parts)

    def _bar(self) -> RenderableType:
        status, line = self.status(), Table.grid(padding=(0, 1))
        bar = ProgressBar(max(status.steps, 1), status.done_steps, width=BAR_WIDTH)
        line.add_row(bar, text(self._summary(status)))
        return Group(line, *(text(note, "yellow") for note in _notes(status)))

    def _update_notebook(self, output: Any, done: threading.Event) -> None:
        while not done.wait(0.5):
            status = self.status()
            filled = BAR_WIDTH * status.done_steps // max(status.steps, 1)
            bar = ("█" * filled).ljust(BAR_WIDTH, "░")
            lines = [f"{bar} {self._summary(status)}", *_notes(status)]
            output.update({"text/plain": "\n".join(lines)}, raw=True)
        output.update({"text/plain": ""}, raw=True)

    def _print_lines(self, done: threading.Event) -> None:
        """For a log: a line now and then, further apart as the run goes on."""
        next_line = SHORTEST_GAP
        told_of_compiling = named_a_trial = False
        while not done.wait(0.25):
            status, elapsed = self.status(), monotonic() - self.began
            summary = self._summary(status)
            if status.compiling and not told_of_compiling:
                told_of_compiling = True
                self.say(COMPILING)
            if elapsed > next_line or (status.longest and not named_a_trial):
                next_line = elapsed + min(max(elapsed / 2, SHORTEST_GAP), LONGEST_GAP)
                self.say(f"[{duration(elapsed)}] {summary}")
                if status.longest:
                    named_a_trial = True
                    self.say(status.longest)

    def conclude(self, schedule: Schedule) -> None:
        """One summary for each cause of failure, however many seeds it struck."""
        plan, failures = schedule.plan, schedule.failures
        causes = sorted(failures.causes.values(), key=lambda cause: -cause.trials)
        for cause in causes[:MOST_CAUSES]:
            verb = "timed out" if cause.fault.status == "timeout" else "failed"
            where = f"{counted(cause.trials, 'trial')} of {counted(len(cause.scenarios), 'scenario')}"
            first = f"{plan.scenarios[cause.example.scenario].name}, seed {cause.example.seed}"
            self.say(f"\n{cause.culprit} {verb} in {where}, first on {first}:", "red")
            lines = printable(cause.fault.message).splitlines()
            self.say("\n".join(f"  {line:.400}" for line in lines[-MOST_LINES:]))
        if len(causes) > MOST_CAUSES:
            self.say(f"… and {len(causes) - MOST_CAUSES} more causes, in the column `message` of the trials.")
        for learner, count in failures.given_up.most_common(MOST_CAUSES):
            trials = f"{counted(count, 'more trial')} of {plan.learners[learner].name}"
            self.say(f"Gave up on {trials}, where every seed so far failed.", "red")
        if causes:
            self.say("")
        sys.stderr.flush()


def _notes(status: Status) -> Iterator[str]:
    if status.compiling:
        yield COMPILING
    if status.longest:
        yield status.longest
