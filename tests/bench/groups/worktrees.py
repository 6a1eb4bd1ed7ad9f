"""A spawn with a worktree in a repository of 20,000 files, against a bare `git worktree add`."""

import itertools
import statistics
import time

from bench import medians, milliseconds, row
from support.box import Box

FILES = 20_000
ROUNDS = 15
SPAWN = ["spawn", "--harness=shell", "--worktree", "--wait", "general", "touch new"]


def make_repository(box):
    box.repo()
    for number in range(FILES):
        box.write(f"src/{number // 100}/{number}.c", f"int value_{number} = {number};\n" * 40)
    box.git("add", "-A")
    box.git("-c", "gc.auto=0", "commit", "-qm", "Add the sources")
    box.git("gc", "-q")
    # As in a repository that has been there a while, where git need not read the files to know them unchanged.
    time.sleep(1)
    box.git("status")


def run():
    with Box() as box:
        make_repository(box)
        numbers = itertools.count()
        client = box.rpc()

        # Both keep their trees until the end, so that neither is slowed by the other's deletions.
        def bare():
            name = f"bare-{next(numbers)}"
            return milliseconds(lambda: box.git("worktree", "add", "-q", "-b", name, box.home / name))

        def spawn():
            name = f"agent-{next(numbers)}"
            cost = milliseconds(lambda: box.ctl(*SPAWN, "--name", name))
            # What the daemon does once the agent has closed must not slow the other trial.
            box.ctl("stop", name)
            return cost

        costs = medians({"subagentd": spawn, "git worktree add": bare}, ROUNDS)
        ours = costs.pop("subagentd")
        ratio = ours / costs["git worktree add"]
        row("spawn with a worktree, to its answer", ours, "ms", peers=costs)
        row("  as a multiple of git's time", ratio, goal="at most 1.1", met=ratio <= 1.1)

        def request_times(child):
            times = []
            while child.poll() is None:
                times.append(milliseconds(lambda: client.call("agent.list")))
                time.sleep(0.005)
            return times

        during = request_times(box.popen("subagentctl", *SPAWN))
        idle = request_times(box.popen("sleep", "1"))
        row(
            "another client's listing meanwhile, median",
            statistics.median(during),
            "ms",
            peers={"idle": statistics.median(idle)},
        )
        row("  slowest", max(during), "ms", peers={"idle": max(idle)}, goal="under 50 ms", met=max(during) < 50)
        client.close()
