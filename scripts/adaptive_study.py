"""Measures the table of docs/adaptive.md, on one core, and prints it as Markdown.

    python scripts/adaptive_study.py [PART]... [--effort STEPS] [--out DIR]

Trials are kept in DIR, so a second run only prints.
"""

import argparse
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import drifbench

SEEDS = range(1000, 1010)  # no constant of the learner was chosen on these
GRID = list(product([1, 4, 16], [1e-3, 1e-4, 1e-5]))  # d, and the combined drift α
FAMILIES = {
    "random walk": "random-drift(d={d}, delta={alpha}, run=1)",
    "random runs": "random-drift(d={d}, delta={alpha})",
    "steady sweep": "random-drift(d={d}, delta={alpha}, run=inf)",
    "random runs, with γ": "random-drift(d={d}, delta={half}, gamma={quarter})",
    "random runs of an interval": "random-drift(delta={alpha}, concepts=interval)",
    "random runs, 10% noise": "random-drift(d={d}, delta={alpha}, noise=0.1)",
    "`saved-up`": "saved-up(d={d}, delta={alpha})",
    "`redraw`": "redraw(d={d}, delta={alpha})",
    "`staggered-jumps`": "staggered-jumps(d={d}, delta={alpha})",
}
ATTACKS = {
    "`attack`, average budget": "composite(d={d}, delta={alpha})",
    "`attack`, max budget": "composite(d={d}, delta={alpha}, budget=max)",
    "`attack`, with γ": "composite(d={d}, delta={half}, gamma={quarter})",
}


class Row(NamedTuple):
    scenarios: str
    adaptive: float  # the worst ratio
    windowed_erm: float | None
    worst_on: str


def over_the_grid(template: str) -> list[str]:
    specs = (template.format(d=d, alpha=alpha, half=alpha / 2, quarter=alpha / 4) for d, alpha in GRID)
    return list(dict.fromkeys(specs))


def families(options: argparse.Namespace) -> Iterator[Row]:
    for number, (name, template) in enumerate(FAMILIES.items()):
        results = drifbench.run(
            learners=["adaptive", "windowed-erm"],
            only=True,
            adversaries=over_the_grid(template),
            seeds=SEEDS,
            inline=True,
            out=options.out / f"family-{number}",
            progress=False,
        )
        board = results.leaderboard().sort_values("ratio")
        worst = board.groupby("learner").last()
        ours, theirs = worst.loc["adaptive"], worst.loc["windowed-erm"]
        yield Row(name, ours["ratio"], theirs["ratio"], ours["scenario"])


def attacks(options: argparse.Namespace) -> Iterator[Row]:
    for name, template in ATTACKS.items():
        findings = [
            drifbench.attack(
                "adaptive",
                spec,
                effort=options.effort,
                inline=True,
                out=options.out / "attacks",
                progress=False,
            ).iloc[0]
            for spec in over_the_grid(template)
        ]
        worst = max(findings, key=lambda finding: finding["ratio"])
        yield Row(name, worst["ratio"], None, worst["spec"])


PARTS = {"families": families, "attacks": attacks}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default both")
    parser.add_argument("--effort", type=float, metavar="STEPS", help="of each attack; by default its own")
    parser.add_argument("--out", type=Path, default=Path("results/adaptive-study"), metavar="DIR")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is named {unknown.pop()}; choose from {', '.join(PARTS)}")
    print("| Scenarios | `adaptive` | `windowed-erm` | Worst on |\n|---|---|---|---|")
    for part in options.parts or PARTS:
        for row in PARTS[part](options):
            told = "" if row.windowed_erm is None else f"{row.windowed_erm:.2f}"
            print(f"| {row.scenarios} | {row.adaptive:.2f} | {told} | `{row.worst_on}` |", flush=True)


if __name__ == "__main__":
    main()
