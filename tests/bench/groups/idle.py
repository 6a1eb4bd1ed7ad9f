"""What each daemon costs while nothing happens, after ten commands have run."""

import os
import time

from bench import row
from bench.contenders import contenders
from support import processes
from support.box import Box
from support.standin import StandIn

SECONDS = 20


def switches(pid):
    threads = [processes.status(thread) for thread in os.listdir(f"/proc/{pid}/task")]
    return sum(int(value) for status in threads for key, value in status.items() if key.endswith("ctxt_switches"))


def run():
    with Box() as box:
        standin = StandIn(box)
        with contenders(box) as running:
            for contender in running.values():
                tasks = [box.run(*contender.start("true")).stdout.strip() for _ in range(10)]
                if contender.wait:
                    box.run(*contender.wait(tasks[-1]))
            # An agent that has answered and stays open must not keep the daemon awake.
            box.wait(standin.spawn("hello"))
            time.sleep(2)
            before = {name: switches(each.pid) for name, each in running.items()}
            time.sleep(SECONDS)
            wakes = {name: switches(each.pid) - before[name] for name, each in running.items()}
            memory = {
                name: int(processes.status(each.pid)["VmRSS"].split()[0]) / 1024 for name, each in running.items()
            }
    ours = wakes.pop("subagentd")
    row(f"wake-ups in {SECONDS} s", ours, peers=wakes, goal="none", met=ours == 0)
    ours = memory.pop("subagentd")
    row("resident memory", ours, "MiB", peers=memory, goal="under 8 MiB", met=ours < 8)
