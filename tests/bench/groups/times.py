"""The waits that the manual states, in real time and side by side. It takes ten minutes, nearly all asleep."""

import contextlib
import os
import select
import signal
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

from bench import row, skipped
from support import hosts, login, processes, programs, until
from support.box import Box
from support.model import Model, Reply
from support.protocols import Mcp
from support.standin import StandIn
from support.terminal import Terminal

ONLY_WHEN_NAMED = True
# In seconds: how far a look can lag behind the moment from which a wait counts, and what acting on its end may take.
EARLY, LATE = 0.05, 0.5
LONGEST = 700
STUBBORN = "trap '' TERM; touch deaf; sleep 600"
SERVICE = "subagentd.service"


def seconds(action):
    start = time.monotonic()
    action()
    return time.monotonic() - start


def until_ended(pids):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError), open(os.pidfd_open(pid), "rb") as process:
            assert select.select([process], [], [], LONGEST)[0], f"{processes.argv(pid)} is still running"


def slowly(condition):
    """For a condition that costs a command."""
    return until(lambda: condition() or time.sleep(1), timeout=LONGEST)


def readiness(box):
    box.manifest("mute", command=["sleep", "600"])
    box.start()
    yield seconds(lambda: box.spawn("x", "--wait", "--name", "mute", harness="mute", code=1, timeout=LONGEST))
    assert box.status("mute")["reason"] == "not_ready"


def stop_keys(box):
    latch = box.latch()
    box.role("deaf", stop_keys=["F9"])
    with Model() as model:
        pi = programs.set_up("pi", box, model)
        tag = model.script(Reply(tools=[pi.shell(latch.command)]))
        agent = pi.spawn(f"Run it. {tag}", "--permissions", "bypass", role="deaf")
        latch.reached()
        yield seconds(lambda: box.ctl("interrupt", agent))
        box.until_status(agent, open=False)


def restarts(box):
    stamp = "date +%s.%N >>stamps"
    script = f"{stamp}; subagentctl signal ready; read -r _; subagentctl signal accepted; {stamp}; kill -KILL $$"
    box.manifest("frail", command=["sh", "-c", script], resume_command=["sh", "-c", script], prompt="literal")
    box.wait(box.spawn("x", harness="frail"), code=1)
    stamps = [float(stamp) for stamp in (box.work / "stamps").read_text().split()]
    yield from [start - crash for crash, start in pairwise(stamps)][1::2]


def delivery(box):
    standin = StandIn(box)
    standin.configure("--deaf", "inf")
    agent = standin.spawn("x")
    box.wait(agent, code=1)
    last_key = next(standin.records.iterdir()).stat().st_mtime
    yield time.time() - last_key
    assert box.status(agent)["reason"] == "delivery_unknown"
    yield standin.typed(agent).count("\r") - 1


def idle_link(box):
    with contextlib.closing(hosts.Server(box, "far")) as host:
        hosts.Jobs(box, host).exec("true")
        yield seconds(lambda: until_ended(set(host.pids()) - {host.process.pid}))


def idle_root(box):
    with contextlib.closing(hosts.Server(box, "far", sudoers=f"{hosts.ACCOUNT} ALL=(ALL) NOPASSWD: ALL")) as host:
        hosts.Jobs(box, host).finish("sleep 10", flags=["--sudo"])
        yield seconds(lambda: until_ended(pid for pid in host.pids() if processes.status(pid).get("Name") == "sudo"))


def silent_host(box):
    with contextlib.closing(hosts.Server(box, "far")) as host:
        box.start()
        host.relay.silent = True
        yield seconds(lambda: hosts.Jobs(box, host).exec("true", code=7))


def silent_link(box):
    with contextlib.closing(hosts.Server(box, "far")) as host:
        hosts.Jobs(box, host).run("sleep 600")
        time.sleep(10)
        carried = host.relay.carried
        until(lambda: host.relay.carried > carried, "a probe")
        carried = host.relay.carried
        yield seconds(lambda: until(lambda: host.relay.carried > carried, "the next probe"))
        host.relay.silent, logged = True, box.log.read_text()
        yield seconds(lambda: until(lambda: box.log.read_text() != logged, "the link to be given up"))


def stubborn_jobs(box):
    job = box.ctl("run", "--", STUBBORN).stdout.strip()
    until((box.work / "deaf").exists)
    yield seconds(lambda: box.ctl("stop", job, code=None))
    assert box.status(job)["state"] == "running"
    box.ctl("stop", "--signal", "KILL", job)
    yield seconds(lambda: box.ctl("exec", "--timeout", "1s", "--", STUBBORN, code=124)) - 1


def mcp_wait(box):
    agent, mcp = box.spawn(box.latch().command), Mcp(box)
    start = time.monotonic()
    assert "Still working" in mcp.call("wait", refs=[agent])
    yield time.monotonic() - start


def summary(box):
    box.start()
    box.daemon.send_signal(signal.SIGSTOP)
    try:
        yield seconds(lambda: box.ctl("list", "--summary", code=7))
    finally:
        box.daemon.send_signal(signal.SIGCONT)


def reconnection(box):
    waiter = box.popen("subagentctl", "wait", box.spawn(box.latch().command))
    while waiter.poll() is None:
        time.sleep(1)
        with box.rpc() as client:
            pid = client.call("daemon.ping")["pid"]
        start = time.monotonic()
        os.kill(pid, signal.SIGKILL)
        until_ended([pid])
        until(lambda: waiter.poll() is not None or box.answers())
        yield time.monotonic() - start
    assert waiter.returncode == 7


def sleeps_of_top(box, duration):
    """The times between the dashboard's wake-ups. A request and its reply count as one."""
    top = Terminal(box, "subagentctl", "top")
    top.expect("quit")
    wakes, before, end = [], None, time.monotonic() + duration
    while (now := time.monotonic()) < end:
        count = processes.status(top.child.pid)["voluntary_ctxt_switches"]
        if count != before and not (wakes and now - wakes[-1] < 0.3):
            wakes.append(now)
        before = count
        time.sleep(0.02)
    return [later - earlier for earlier, later in pairwise(wakes)]


def top_preview(box):
    box.ctl("run", "--", "for line in $(seq 50); do echo $line; sleep 0.2; done; sleep 50")
    sleeps = sleeps_of_top(box, 48)
    yield from (statistics.median(sleeps[:15]), sleeps[-1])


def top_at_rest(box):
    box.ctl("run", "--wait", "--", "true")
    yield max(sleeps_of_top(box, 65))


def watchdog(user):
    def moment(name):
        return int(user.show(f"{name}TimestampMonotonic")) / 1e6

    user.systemctl("start", SERVICE)
    started, first = moment("ExecMainStart"), moment("Watchdog")
    slowly(lambda: moment("Watchdog") > first + 1)
    fed = moment("Watchdog")
    yield fed - first
    user.systemctl("kill", "-sSTOP", "--kill-whom=main", SERVICE)
    slowly(lambda: moment("ExecMainStart") > started)
    yield moment("ExecMainStart") - fed


def crash_loop(user):
    starts = user.write("starts", "")
    user.drop_in(f"[Service]\nExecStart=\nExecStart=/bin/sh -c 'echo >>{starts}; kill -9 $$$$'\n")
    assert "keeps failing" in user.ctl("list", code=7).stderr
    yield starts.stat().st_size


def start_limit(user):
    def starts():
        return user.run("systemctl", "--user", "restart", SERVICE, code=None).returncode == 0

    first = time.monotonic()
    yield next(count for count in range(100) if not starts())
    # Each try starts the socket again, which systemd allows five times in ten seconds.
    time.sleep(first + 598 - time.monotonic())
    slowly(starts)
    yield time.monotonic() - first


@contextlib.contextmanager
def service():
    with login.Login() as user:
        user.install()
        user.systemctl("enable", "--now", "subagentd.socket")
        yield user


# A trial, where it runs, and what the manual states for each figure that it yields: seconds, or an integer count.
TRIALS = [
    (start_limit, service, {"starts that systemd allows": 40, "until it allows another": 600.0}),
    (idle_root, Box, {"root's shell, after its last job": 300.0}),
    (idle_link, Box, {"an idle link": 300.0}),
    (readiness, Box, {"a program that is never ready": 120.0}),
    (watchdog, service, {"between feeds of the watchdog": 30.0, "the last feed, to a new daemon": 60.0}),
    (crash_loop, service, {"crashes until a client gives up": 80}),
    (stop_keys, Box, {"a built-in harness that ignores its stop keys": 5.0}),
    (top_at_rest, Box, {"top at rest": 60.0}),
    (top_preview, Box, {"top, on output that changes": 0.4, "top, on output that stays the same": 10.0}),
    (mcp_wait, Box, {"an MCP wait": 50.0}),
    (delivery, Box, {"delivery_timeout, from the last Enter": 30.0, "extra Enters": 3}),
    (silent_link, Box, {"between probes": 5.0, "the last answered probe, to giving up": 20.0}),
    (silent_host, Box, {"ssh_timeout, while connecting": 15.0}),
    (reconnection, Box, {f"reconnection {n + 1}": 2.0**n for n in range(4)} | {"exit 7 at the fifth loss": 0.0}),
    (restarts, Box, {"first restart": 0.25, "second restart": 1.0, "third restart": 4.0}),
    (stubborn_jobs, Box, {"stop, on a job that ignores TERM": 2.0, "exec --timeout, from TERM to KILL": 2.0}),
    (summary, Box, {"list --summary, on a daemon that hangs": 3.0}),
]


def observe(trial, place, turn):
    # Starting all at once would make the short waits late.
    time.sleep(2 * turn)
    with place() as box:
        return list(trial(box))


def report(label, stated, seen):
    if isinstance(stated, int):
        row(label, seen, goal=str(stated), met=seen == stated)
    else:
        latest = stated * 1.01 + LATE
        row(label, seen, "s", goal=f"{stated:g} s, and within {latest:g}", met=stated - EARLY <= seen <= latest)


def run():
    parts = os.environ.get("PARTS", "").split()
    chosen = [entry for entry in TRIALS if not parts or entry[0].__name__ in parts]
    with ThreadPoolExecutor(len(TRIALS)) as pool:
        running = [(pool.submit(observe, *entry[:2], turn), entry[2]) for turn, entry in enumerate(chosen)]
        for future, figures in reversed(running):
            try:
                for (label, stated), seen in zip(figures.items(), future.result(), strict=True):
                    report(label, stated, seen)
            except (hosts.Unavailable, login.Unavailable, programs.NotInstalled) as reason:
                skipped(reason)
            except (AssertionError, TimeoutError, ValueError) as error:
                row(next(iter(figures)), "failed", goal=f"no error ({error!r})", met=False)
