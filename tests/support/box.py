"""A throw-away user: a home, XDG directories, a clean environment and a private daemon."""

import contextlib
import json
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from support import BUILD, PATIENCE, processes, until
from support.latch import Latch
from support.rpc import Client


class Box:
    """The daemon starts with the first `ctl` or `rpc`, so write its configuration before that."""

    def __init__(self):
        # Directly under /tmp, since a socket's path holds only 107 bytes.
        self.root = Path(tempfile.mkdtemp(prefix="box-", dir="/tmp"))
        self.home = self.root / "home"
        self.work = self.home / "work"
        self.bin = self.root / "bin"
        self.config_dir = self.home / ".config/subagentd"
        self.state_dir = self.home / ".local/state/subagentd"
        self.runtime_dir = self.root / "run/subagentd"
        self.socket = self.runtime_dir / "control.sock"
        self.tmux_socket = self.runtime_dir / "tmux.sock"
        self.log = self.root / "daemon.log"
        for directory in (self.home, self.work, self.bin, self.root / "run", self.root / "tmp"):
            directory.mkdir(mode=0o700)
        self.env = {
            "HOME": str(self.home),
            "USER": pwd.getpwuid(os.getuid()).pw_name,
            "PATH": f"{self.bin}:{BUILD}/bin:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "TMPDIR": str(self.root / "tmp"),
            "TMUX_TMPDIR": str(self.root / "tmp"),
            "XDG_CONFIG_HOME": str(self.config_dir.parent),
            "XDG_STATE_HOME": str(self.state_dir.parent),
            "XDG_RUNTIME_DIR": str(self.runtime_dir.parent),
            "GIT_CONFIG_NOSYSTEM": "1",
            "G_SLICE": "always-malloc",
            "G_DEBUG": "fatal-criticals",
            "ASAN_OPTIONS": f"log_path={self.root}/sanitizer:handle_abort=1",
            "UBSAN_OPTIONS": f"log_path={self.root}/sanitizer:print_stacktrace=1:halt_on_error=1:abort_on_error=1",
        }
        self.write(self.home / ".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
        self.daemon = None
        # False leaves starting the daemon to subagentctl.
        self.manage_daemon = True
        self._children = []
        self._latches = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    # Files

    def write(self, path, content, mode=None):
        """Writes text, bytes, or a dict or list as JSON (which is YAML too). A relative path is under `work`."""
        path = self.work / path
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict | list):
            content = json.dumps(content, ensure_ascii=False)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if mode:
            path.chmod(mode)
        return path

    def configure(self, **settings):
        return self.write(self.config_dir / "config.yaml", settings)

    def role(self, name, instructions="Do as asked.", **settings):
        front = "".join(f"{key}: {json.dumps(value)}\n" for key, value in {"description": name, **settings}.items())
        return self.write(self.config_dir / f"roles/{name}.md", f"---\n{front}---\n{instructions}\n")

    def manifest(self, name, **settings):
        return self.write(self.config_dir / f"harnesses/{name}.yaml", settings)

    def script(self, name, body):
        """Puts a shell script on the PATH."""
        return self.write(self.bin / name, f"#!/bin/sh\n{body}\n", 0o755)

    def latch(self):
        self._latches.append(Latch(self.root / f"latch-{len(self._latches)}"))
        return self._latches[-1]

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout.rstrip("\n")

    def repo(self, path="."):
        """Makes a repository with one commit of a README on `main`."""
        directory = self.write(Path(path) / "README", "A project.\n").parent
        for command in (["init", "-qb", "main"], ["add", "README"], ["commit", "-qm", "Start"]):
            self.git(*command, cwd=directory)
        return directory

    # Commands

    def popen(self, *argv, env=None, cwd=None, **options):
        """Starts a command with pipes. `env` adds to the environment; a value of None removes a variable."""
        merged = {key: str(value) for key, value in {**self.env, **(env or {})}.items() if value is not None}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        words = [word if isinstance(word, bytes) else str(word) for word in argv]
        child = subprocess.Popen(words, env=merged, cwd=cwd or self.work, **{**pipes, **options})
        self._children = [other for other in self._children if other.returncode is None] + [child]
        return child

    def run(self, *argv, code=0, input=None, timeout=PATIENCE, **options):
        """Runs a command, which must exit with `code` unless that is None."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        child = self.popen(*argv, **options)
        stdout, stderr = child.communicate(input, timeout)
        if code is not None and child.returncode != code:
            command = " ".join(str(word)[:200] for word in argv)
            raise AssertionError(f"{command}: exit {child.returncode}, not {code}\n{stdout}\n{stderr}")
        return subprocess.CompletedProcess(argv, child.returncode, stdout, stderr)

    def ctl(self, *args, **options):
        self._first_start()
        return self.run(BUILD / "bin/subagentctl", *args, **options)

    def json(self, command, *args, **options):
        return json.loads(self.ctl(command, "--json", *args, **options).stdout)

    def rpc(self):
        self._first_start()
        return Client(self.socket)

    def tmux(self, *args, **options):
        """Runs a command on the daemon's tmux server, and returns its output."""
        return self.run("tmux", "-N", "-S", self.tmux_socket, *args, **options).stdout

    # Agents

    def spawn(self, prompt, *flags, role="general", harness="shell", **options):
        """Spawns an agent, on the shell harness unless told otherwise, and returns its id."""
        chosen = ["--harness", harness] if harness else []
        return self.ctl("spawn", *chosen, *flags, role, "-", input=prompt, **options).stdout.strip()

    def send(self, ref, prompt, *flags, **options):
        return self.ctl("send", *flags, ref, "-", input=prompt, **options).stdout.strip()

    def wait(self, ref, *flags, **options):
        """Waits for an agent, and returns its answer without the final newline."""
        return self.ctl("wait", *flags, ref, **options).stdout.removesuffix("\n")

    def status(self, ref):
        return self.json("status", ref)

    def until_status(self, ref, **fields):
        """Waits until the status has these values, or values that satisfy these functions, and returns it."""

        def matching():
            status = self.status(ref)
            met = (want(status[key]) if callable(want) else status[key] == want for key, want in fields.items())
            return status if all(met) else None

        return until(matching, f"{ref} to have {fields}")

    def pane(self, ref):
        """The id of the tmux pane in which an open agent runs."""
        pid = self.until_status(ref, pid=bool)["pid"]
        panes = (line.split() for line in self.tmux("list-panes", "-a", "-F", "#{pane_id} #{pane_pid}").splitlines())
        return next(pane for pane, runner in panes if pid in processes.descendants(int(runner)))

    def screen(self, ref):
        return self.ctl("peek", ref).stdout

    # The daemon

    def start(self, *wrapper, **options):
        """Starts the daemon, behind a wrapper such as `prlimit` if given, and waits until it answers."""
        with self.log.open("ab") as log:
            self.daemon = self.popen(*wrapper, BUILD / "bin/subagentd", stdout=log, stderr=log, **options)
        until(lambda: self.answers() or self.daemon.poll() is not None, "the daemon to answer")
        assert self.daemon.returncode is None, f"the daemon exited at start:\n{self.log.read_text()}"

    def kill(self, number=signal.SIGKILL):
        self.daemon.send_signal(number)
        return self.daemon.wait(PATIENCE)

    def restart(self, number=signal.SIGKILL):
        self.kill(number)
        self.start()

    def answers(self):
        with contextlib.suppress(FileNotFoundError, ConnectionError), Client(self.socket) as client:
            client.call("daemon.ping")
            return True
        return False

    def _first_start(self):
        if self.manage_daemon and not self.daemon:
            self.start()

    # The end

    def pids(self):
        """Every process that was started in this box, by whomever."""
        return processes.mentioning(self.root)

    def describe(self):
        """The daemon's log, the agents and their screens, to explain a failure."""
        parts = [self.log.read_text(errors="replace")[-4000:] if self.log.exists() else ""]
        with contextlib.suppress(subprocess.TimeoutExpired):
            if self.daemon and self.daemon.poll() is None:
                parts.append(self.ctl("list", "--all", "--json", code=None, timeout=5).stdout[:4000])
            for pane in self.tmux("list-panes", "-a", "-F", "#{pane_id}", code=None, timeout=5).split()[:6]:
                parts.append(f"pane {pane}:\n" + self.tmux("capture-pane", "-p", "-t", pane, code=None).strip())
        return "\n".join(parts)

    def close(self):
        """Ends everything. Fails if the daemon crashed, a process was left, or a sanitizer reported."""
        problems = []
        try:
            self._shut_down()
        except (AssertionError, OSError, subprocess.TimeoutExpired) as error:
            problems.append(f"{error}\n{self.describe()}")
        with contextlib.suppress(TimeoutError):
            until(lambda: not self.pids(), timeout=15)
        problems += [f"left running: {pid} {processes.argv(pid)}" for pid in self.pids()]
        until(self._kill_leftovers, "the box's processes to die")
        for latch in self._latches:
            latch.open()
        problems += [report.read_text(errors="replace") for report in self.root.glob("sanitizer.*")]
        shutil.rmtree(self.root, ignore_errors=True)
        assert not problems, "\n".join(problems)

    def _shut_down(self):
        for child in self._children:
            if child is not self.daemon:
                child.kill()
                child.wait()
        if self.daemon and self.daemon.poll() is not None:
            assert self.daemon.returncode >= 0 or self.daemon.returncode == -signal.SIGKILL, "the daemon crashed"
        if not self.pids():
            return
        if not self.answers():
            self.start()
        self.ctl("shutdown", "--all")
        if self.daemon and self.daemon.returncode is None:
            assert self.daemon.wait(PATIENCE) == 0, f"the daemon exited with {self.daemon.returncode}"

    def _kill_leftovers(self):
        leftovers = self.pids()
        for pid in leftovers:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return not leftovers
