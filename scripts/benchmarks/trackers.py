"""What the built-in learners cost as d, the history and the protocol change."""

from harness import heading, per_step, race

STEPS = 1_000_000
COMPILED = ["adaptive", "conservative", "exception-tracker", "full-history", "last-value", "windowed-erm"]


def trackers():
    heading("The built-in trackers, a step")
    usual = per_step("windowed-erm", "random-drift", STEPS)
    wide = per_step("windowed-erm", "random-drift(d=1024)", STEPS)
    race("`windowed-erm` on `random-drift`, d=1,024", wide, "d=4", usual, most=5)
    history = per_step("full-history", "random-drift", STEPS)
    race("`full-history`, a million steps", history, "`windowed-erm`", usual, least=0.33)
    for name in COMPILED:
        at_once = per_step(name, "random-drift", STEPS)
        for protocol in ("delay=100", "reveal=0.1"):
            late = per_step(name, f"random-drift({protocol})", STEPS)
            race(f"`{name}` under `{protocol}`", late, "labels at once", at_once, least=0.25, rounds=3)
