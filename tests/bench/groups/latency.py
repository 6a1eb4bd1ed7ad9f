"""How soon a command starts, and how soon its end is known. Medians, each including the client's own run."""

import os
import time
from functools import partial

from bench import SETTLE, medians, milliseconds, row
from bench.contenders import contenders
from support.box import Box

ROUNDS = 60
# pueue takes over a second a round.
SLOW_ROUNDS = 5


def time_start(box, fifo, contender):
    clients = []

    def start():
        clients.append(box.popen(*contender.start(f": >{fifo}")))
        fifo.read_bytes()

    time.sleep(SETTLE)
    elapsed = milliseconds(start)
    clients[0].communicate()
    return elapsed


def time_end(box, fifo, contender):
    task = box.run(*contender.start(f"read line <{fifo}; exit 0")).stdout.strip()
    release = os.open(fifo, os.O_WRONLY)
    waiter = box.popen(*contender.wait(task))
    time.sleep(SETTLE)
    assert waiter.poll() is None, f"{contender.name} did not wait"
    elapsed = milliseconds(lambda: (os.close(release), waiter.wait()))
    assert waiter.returncode == 0, waiter.stderr.read()
    return elapsed


def compare(label, trials, reference, factor):
    slow = {name: trials.pop(name) for name in ["pueue"] if name in trials}
    peers = medians(trials, ROUNDS) | medians(slow, SLOW_ROUNDS)
    ours = peers.pop("subagentd")
    goal = {"goal": f"{factor}x {reference}", "met": ours <= factor * peers[reference]} if reference in peers else {}
    row(label, ours, "ms", peers=peers, **goal)


def run():
    with Box() as box, contenders(box) as running:
        fifo = box.root / "fifo"
        os.mkfifo(fifo)
        starts = {name: partial(time_start, box, fifo, each) for name, each in running.items()}
        compare("spawn to the program running", starts, "tmux", 2)
        ends = {name: partial(time_end, box, fifo, each) for name, each in running.items() if each.wait}
        compare("the program's exit to wait returning", ends, "tsp", 2)
