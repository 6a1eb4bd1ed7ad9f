"""The benchmark. Each module in groups/ has a one-line docstring and a `run()` that prints rows with `row`."""

import statistics
import sys
import time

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


def medians(trials, rounds):
    """Runs the named trials in turn, so that all meet the same load, and returns the median result of each."""
    results = [[trial() for trial in trials.values()] for _ in range(rounds)]
    return dict(zip(trials, map(statistics.median, zip(*results, strict=True)), strict=True))
