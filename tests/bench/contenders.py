"""subagentd and its peers behind one interface: argvs that start a shell line, and that wait for it."""

import contextlib
import subprocess

from bench import skipped
from support import CACHE, until


class Subagentd:
    name = "subagentd"

    def __init__(self, box):
        box.start()
        self.pid = box.daemon.pid

    def start(self, line):
        return ["subagentctl", "spawn", "--harness", "shell", "general", line]

    def wait(self, task):
        return ["subagentctl", "wait", task]

    def close(self):
        """The box shuts it down."""


class Tsp:
    name = "tsp"

    def __init__(self, box):
        self.box = box
        box.env["TS_SOCKET"] = str(box.root / "tsp.sock")
        before = set(box.pids())
        box.run("tsp", "-S", "8")
        (self.pid,) = set(box.pids()) - before

    def start(self, line):
        return ["tsp", "sh", "-c", line]

    def wait(self, task):
        return ["tsp", "-w", task]

    def close(self):
        self.box.run("tsp", "-K")


class Pueue:
    name = "pueue"

    def __init__(self, box):
        self.client = CACHE / "bin/pueue"
        self.server = box.popen(CACHE / "bin/pueued", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.pid = self.server.pid
        until(lambda: box.run(self.client, "status", code=None).returncode == 0, "pueued to answer")

    def start(self, line):
        return [self.client, "add", "--print-task-id", "--", line]

    def wait(self, task):
        return [self.client, "wait", "--quiet", task]

    def close(self):
        self.server.terminate()
        self.server.wait()


class Tmux:
    name = "tmux"
    wait = None

    def __init__(self, box):
        self.box = box
        self.client = ["tmux", "-S", box.root / "bare.sock", "-f", "/dev/null"]
        self.pid = int(box.run(*self.client, "new-session", "-d", "-P", "-F", "#{pid}", "sleep", "infinity").stdout)

    def start(self, line):
        return [*self.client, "new-window", "-d", "sh", "-c", line]

    def close(self):
        self.box.run(*self.client, "kill-server")


@contextlib.contextmanager
def contenders(box):
    """All of them by name, running in one box."""
    with contextlib.ExitStack() as stack:
        running = {}
        for kind in (Subagentd, Tsp, Pueue, Tmux):
            try:
                running[kind.name] = stack.enter_context(contextlib.closing(kind(box)))
            except FileNotFoundError as error:
                skipped(f"{error.filename} is not installed")
        yield running
