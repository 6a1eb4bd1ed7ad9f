"""The benchmark. Each module in groups/ has a one-line docstring and a `run()` that prints rows with `row`."""

import contextlib
import os
import shutil
import statistics
import sys
import time

# Lets the last trial's work end, or a waiter connect, before the clock starts.
SETTLE = 0.05

missed = []


def row(label, value, unit="", *, peers=None, goal=None, met=None):
    """Prints one figure beside those of its peers. `goal` describes what `met` decides."""

    def figure(number):
        return f"{number:.2f} {unit}" if isinstance(number, float) else f"{number} {unit}".rstrip()

    notes = [f"{name} {figure(number)}" for name, number in (peers or {}).items()]
    if goal:
        notes.append(f"goal {goal}: {'met' if met else 'MISSED'}")
        if not met:
            missed.append(label)
    print(f"  {label:<46}{figure(value):>12}   {'; '.join(notes)}".rstrip(), flush=True)


def skipped(reason):
    print(f"  skipped: {reason}", file=sys.stderr, flush=True)


def milliseconds(action):
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def command(box, *argv, stdin=os.devnull, env=None):
    """A trial that times one whole command, with as little as possible of Python's own cost in the figure."""
    program = shutil.which(argv[0], path=box.env["PATH"])
    words = [str(word) for word in argv]
    paths = (stdin, os.devnull, os.devnull)
    streams = [(os.POSIX_SPAWN_OPEN, number, path, os.O_RDWR, 0) for number, path in enumerate(paths)]

    def run():
        _, status = os.waitpid(os.posix_spawn(program, words, env or box.env, file_actions=streams), 0)
        assert status == 0, f"{words[:4]} ended with wait status {status}"

    def trial():
        time.sleep(SETTLE)
        with contextlib.chdir(box.work):
            return milliseconds(run)

    return trial


def medians(trials, rounds):
    """Runs the named trials in turn, so that all meet the same load, and returns the median result of each."""
    results = [[trial() for trial in trials.values()] for _ in range(rounds)]
    return dict(zip(trials, map(statistics.median, zip(*results, strict=True)), strict=True))
