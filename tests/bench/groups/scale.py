"""Five hundred agents at once, a restart among them, and a session file of 200 MB."""

import json
import os
import statistics
import time
from pathlib import Path

from bench import milliseconds, row
from support import processes, until
from support.box import Box
from support.sessions import session_line, spawn_follower
from support.standin import install_light

AGENTS = 500
SAMPLED = 200


def mebibytes(pid, field):
    return int(processes.status(pid)[field].split()[0]) / 1024


def proportional_size(pid):
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(rollup.split("Pss:")[1].split()[0]) / 1024


def time_end(box, agent, number):
    """To `wait` returning, from letting the agent go on, and from the time of its `done` in the journal."""
    release = os.open(box.root / f"gate{number}", os.O_WRONLY)
    waiter = box.popen("subagentctl", "wait", agent)
    time.sleep(0.03)
    elapsed = milliseconds(lambda: (os.close(release), waiter.wait()))
    returned = time.time() * 1000
    assert waiter.communicate() == (f"answer {number}", "")
    (journal,) = box.state_dir.glob(f"agents/{agent}*/status.jsonl")
    return elapsed, returned - json.loads(journal.read_text().splitlines()[-1])["time"]


def crowd(box):
    box.configure(max_agents=0)
    light = install_light(box)
    agents = []
    for number in range(AGENTS):
        os.mkfifo(box.root / f"gate{number}")
        agents.append(box.spawn(f"read line <{box.root}/gate{number}; echo answer {number}", harness=light))

    def working():
        return json.loads(box.ctl("list", "--state", "working", "--json").stdout)

    until(lambda: len(working()) == AGENTS, "all to be working", timeout=300)
    runners = [int(processes.status(agent["pid"])["PPid"]) for agent in working()]
    size = statistics.median(map(proportional_size, runners))
    row("memory of a runner (PSS)", size, "MiB", goal="under 1 MiB", met=size < 1)

    # The wait is only answered after the recovery of all of them, which was scheduled first.
    box.kill()
    restart = milliseconds(lambda: (box.start(), box.status(agents[-1])))
    assert len(working()) == AGENTS
    row(f"restart with {AGENTS} agents working", restart, "ms", goal="under 500 ms", met=restart < 500)
    row(f"daemon memory with {AGENTS} working", mebibytes(box.daemon.pid, "VmRSS"), "MiB")

    samples = [time_end(box, agent, number) for number, agent in enumerate(agents[:SAMPLED])]
    ends, told = map(sorted, zip(*samples, strict=True))
    row("an agent's end to wait returning, median", statistics.median(ends), "ms")
    worst = ends[len(ends) * 99 // 100 - 1]
    row("an agent's end to wait returning, p99", worst, "ms", goal="under 10 ms", met=worst < 10)
    row("  from its signal alone, p99", told[len(told) * 99 // 100 - 1], "ms")

    for number in range(SAMPLED, AGENTS):
        (box.root / f"gate{number}").write_text("")
    right = sum(box.wait(agent) == f"answer {number}" for number, agent in enumerate(agents))
    row("right results", right, goal=f"all {AGENTS}", met=right == AGENTS)


def long_session(box):
    session = box.root / "session.jsonl"
    noise = json.dumps({"type": "response_item", "payload": {"type": "message", "content": "words " * 2000}}) + "\n"
    block = session_line("A paragraph of the answer. " * 150) + noise
    count = 200_000_000 // len(block)
    with session.open("w") as file:
        file.writelines(block for _ in range(count))
        # Otherwise the daemon's first sync would wait for this file to reach the disk.
        os.fsync(file.fileno())
    other = box.spawn("true")
    box.wait(other)

    start = time.perf_counter()
    agent = spawn_follower(box, session, "true")
    waiter = box.popen("subagentctl", "wait", agent)
    answers = []
    while waiter.poll() is None:
        answers.append(milliseconds(lambda: box.ctl("status", other)))
    row("following a 200 MB session file", time.perf_counter() - start, "s")
    assert box.status(agent)["entries"] == count
    answers.sort()
    row("status meanwhile, median", statistics.median(answers), "ms")
    worst = answers[len(answers) * 99 // 100 - 1]
    row("status meanwhile, p99", worst, "ms", goal="under 10 ms", met=worst < 10)
    row("status meanwhile, slowest", answers[-1], "ms")
    peak = mebibytes(box.daemon.pid, "VmHWM")
    row("daemon memory meanwhile, peak", peak, "MiB", goal="under 16 MiB", met=peak < 16)


def run():
    for part in (crowd, long_session):
        with Box() as box:
            part(box)
