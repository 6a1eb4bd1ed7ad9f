"""What each daemon costs at rest, after ten commands have run and with 50 finished agents open."""

import os
import time

from bench import row
from bench.contenders import contenders
from support import processes
from support.box import Box
from support.standin import install_light

SECONDS = 20
OPEN = 50


def switches(pid):
    threads = [processes.status(thread) for thread in os.listdir(f"/proc/{pid}/task")]
    return sum(int(value) for status in threads for key, value in status.items() if key.endswith("ctxt_switches"))


def run():
    with Box() as box:
        light = install_light(box)
        with contenders(box) as running:
            for contender in running.values():
                tasks = [box.run(*contender.start("true")).stdout.strip() for _ in range(10)]
                if contender.wait:
                    box.run(*contender.wait(tasks[-1]))
            box.ctl("wait", *(box.spawn("echo hello", harness=light) for _ in range(OPEN)))
            time.sleep(2)
            before = {name: switches(each.pid) for name, each in running.items()}
            time.sleep(SECONDS)
            wakes = {name: switches(each.pid) - before[name] for name, each in running.items()}
            memory = {
                name: int(processes.status(each.pid)["VmRSS"].split()[0]) / 1024 for name, each in running.items()
            }
            assert sum(agent["open"] for agent in box.json("list", "--all")) == OPEN
    ours = wakes.pop("subagentd")
    row(f"wake-ups in {SECONDS} s, {OPEN} agents open", ours, peers=wakes, goal="none", met=ours == 0)
    ours = memory.pop("subagentd")
    row("resident memory", ours, "MiB", peers=memory, goal="under 8 MiB", met=ours < 8)
