"""Every benchmark, as Markdown tables. The exit status is 1 if a target is missed."""

import argparse
import contextlib
import os
import platform
import sys
import tempfile

import commands
import features
import field
import files
import harness
import linear
import search
import starts
import steps
import sweeps
import trackers

SECTIONS = {
    "agreement": steps.agreement,
    "learners": steps.learners,
    "windows": steps.windows,
    "trackers": trackers.trackers,
    "linear": linear.linear,
    "streams": steps.streams,
    "field": field.field,
    "classes": steps.classes,
    "plugins": steps.plugins,
    "files": files.files,
    "features": features.features,
    "commands": commands.commands,
    "starts": starts.starts,
    "study": commands.study,
    "search": search.search,
    "memory": sweeps.memory,
    "million": sweeps.million,
    "workers": sweeps.workers,
}

parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
parser.add_argument(
    "sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; by default all"
)
parser.add_argument("--rounds", type=int, default=5, help="the most times that each side runs")
arguments = parser.parse_args()
if unknown := set(arguments.sections) - SECTIONS.keys():
    parser.error(f"unknown section {', '.join(unknown)}")
harness.options["rounds"] = arguments.rounds

print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} CPUs, Python {platform.python_version()}")
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    for name in arguments.sections or SECTIONS:
        SECTIONS[name]()
print(f"\nMissed: {'; '.join(harness.missed) or 'nothing'}.")
sys.exit(bool(harness.missed))
