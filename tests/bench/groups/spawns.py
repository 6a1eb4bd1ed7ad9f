"""Thirty spawns in a row on each real program, or on those in $PROGRAMS, each to its own answer."""

import os
import statistics
import time

from bench import row
from bench.real import on_each
from support import programs

ONLY_WHEN_NAMED = True
SPAWNS = 30


def measure(box, model, program):
    totals, delays = [], []
    for number in range(SPAWNS):
        tag = model.script(f"Answer {number}.")
        start = time.monotonic()
        agent = program.spawn(f"Question {number}. {tag}")
        answer = box.wait(agent, "--timeout", "50s", code=None)
        end = time.monotonic()
        if answer == f"Answer {number}." and len(model.asked(tag)) == 1:
            totals.append((end - start) * 1000)
            delays.append((end - model.asked(tag)[0].answered) * 1000)
        else:
            print(box.status(agent), box.ctl("peek", agent, code=None).stdout, sep="\n")
        box.ctl("stop", agent)
    row(f"{program.name}: right answers", len(totals), goal=f"{SPAWNS} of {SPAWNS}", met=len(totals) == SPAWNS)
    if totals:
        row(f"{program.name}: spawn to answer", statistics.median(totals), "ms")
        row(f"{program.name}: model's last byte to wait returning", statistics.median(delays), "ms")


def run():
    on_each(os.environ.get("PROGRAMS", "").split() or programs.NAMES, measure)
