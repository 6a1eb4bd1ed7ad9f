"""Jobs on OpenSSH over loopback, beside the same work through `ssh` with ControlMaster. Medians, with the client."""

import os
import shutil
import time
from functools import partial

from bench import SETTLE, command, medians, milliseconds, row, skipped
from support import BUILD, until
from support.box import Box
from support.hosts import Jobs, Server, Unavailable

ROUNDS = 40
SLOW_ROUNDS = 7
LISTED = 1000
LOG_MIB = 200
CTL = BUILD / "bin/subagentctl"

STATUS = (
    "cd {dir} && read pid rest <pid && read code <exit; kill -0 $pid 2>&-; echo $pid $code; wc -c <output; tail output"
)
JOB = "echo $$ >pid; exec >output 2>&1; sh command; echo $? >exit"
RECORD = "mkdir peer-$$ && cd peer-$$ && echo true >command"
# The first returns, as `run` does, once the job is detached and has a pid. The second does not wait for that.
RUN = f"{RECORD} && said=$(setsid -f sh -c '{JOB}' </dev/null 2>&1) && read pid <pid && echo $pid"
RUN_UNCONFIRMED = f"{RECORD} && {{ setsid sh -c '{JOB}' </dev/null >/dev/null 2>&1 & }}"


def compare(label, ours, peer, theirs, factor, rounds=ROUNDS, **others):
    times = medians({"ours": ours, peer: theirs, **others}, rounds)
    mine = times.pop("ours")
    row(label, mine, "ms", peers=times, goal=f"{factor}x as fast as {peer}", met=mine * factor <= times[peer])


def time_end(jobs, fifo):
    ref = jobs.run(f"read line <{fifo}; exit 0")
    release = os.open(fifo, os.O_WRONLY)
    waiter = jobs.box.popen(CTL, "wait", ref)
    time.sleep(SETTLE)
    elapsed = milliseconds(lambda: (os.close(release), waiter.wait()))
    assert waiter.returncode == 0, waiter.stderr.read()
    return elapsed


def fill(jobs, model):
    """Leaves the host with LISTED copies of one finished job."""
    kept = shutil.move(jobs.dir(model), jobs.host.home / "model")
    for path in jobs.host.jobs.iterdir():
        shutil.rmtree(path)
    for fifo in ("alive", "pipe"):
        (kept / fifo).unlink()
    for number in range(LISTED):
        shutil.copytree(kept, jobs.host.jobs / f"{jobs.dir(model).name[:8]}-{number:08x}")
    jobs.box.run("chown", "-R", f"--reference={jobs.host.home}", jobs.host.jobs)
    assert len(jobs.listing("--refresh")) == LISTED


def measure(box, host):
    host.configure(Port=host.port)
    jobs = Jobs(box, host)
    master = box.root / "master"
    ssh = ["ssh", "-F", host.config, "-S", master, host.name]
    box.popen(*ssh, "-M", "-N")
    until(master.exists)
    ref = jobs.finish("seq 100")
    assert jobs.link() == "libssh"

    compare("status", command(box, CTL, "status", ref), "ssh", command(box, *ssh, STATUS.format(dir=jobs.dir(ref))), 3)
    start = command(box, CTL, "run", "--on", host.name, "--", "true")
    compare("run", start, "ssh", command(box, *ssh, RUN), 2, unconfirmed=command(box, *ssh, RUN_UNCONFIRMED))
    echo = command(box, CTL, "exec", "--on", host.name, "--", "echo hello")
    # No goal: an exec records a job so as to outlast its connection, and ssh only runs the command.
    times = medians({"ours": echo, "ssh": command(box, *ssh, "echo hello")}, ROUNDS)
    row("exec", times.pop("ours"), "ms", peers=times)

    fifo = box.root / "fifo"
    os.mkfifo(fifo, 0o644)
    end = medians({"ours": partial(time_end, jobs, fifo)}, ROUNDS)["ours"]
    row("a remote exit to wait returning", end, "ms", goal="20 ms", met=end <= 20)

    big = jobs.finish(f"yes 'cc -O2 -c \"src/some file.c\" -o build/some_file.o' | head -c {LOG_MIB}M")
    cat = command(box, *ssh, f"cat {jobs.dir(big)}/output")
    compare(f"logs --all of {LOG_MIB} MiB", command(box, CTL, "logs", "--all", big), "ssh cat", cat, 0.5, SLOW_ROUNDS)

    fill(jobs, ref)
    listing = [CTL, "jobs", "--on", host.name]
    compare(
        f"cached listing of {LISTED} jobs",
        command(box, *listing),
        "live",
        command(box, *listing, "--refresh"),
        10,
        SLOW_ROUNDS,
    )


def run():
    with Box() as box:
        try:
            host = Server(box, "far")
        except Unavailable as reason:
            skipped(reason)
            return
        try:
            measure(box, host)
        finally:
            host.close()
