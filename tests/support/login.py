"""A box whose user is unprivileged and has a real systemd user manager, on a throw-away copy of the system."""

import contextlib
import os
import shutil
import subprocess
import time
from pathlib import Path

from support import BUILD, PATIENCE, processes, until
from support.box import Box

UID = 61234
USER = "tester"

# Process 1 of the namespaces. What is written to the system's directories goes to memory.
INIT = f"""
set -e
umask 022
mount -t tmpfs -o mode=755 tmpfs /run
for dir in /usr /etc /var; do
	mkdir -p /run/upper$dir /run/work$dir
	mount -t overlay -o lowerdir=$dir,upperdir=/run/upper$dir,workdir=/run/work$dir overlay $dir
done
mount --bind "$1" /sys/fs/cgroup
echo "{USER}:x:{UID}:{UID}::$HOME:/bin/bash" >>/etc/passwd
echo "{USER}:x:{UID}:" >>/etc/group
mkdir -p /run/systemd/system /run/user
install -d -m 700 -o {UID} -g {UID} /run/user/{UID} /run/systemd/journal
as_user="setpriv --reuid {UID} --regid {UID} --clear-groups"
# In place of journald: what the units print goes to the log as it is.
SYSTEMD_LOG_LEVEL=err $as_user systemd-socket-activate -l /run/systemd/journal/stdout --accept --inetd sh -c 'cat >&2' &
$as_user /lib/systemd/systemd --user --log-target=null &
wait
"""


class Unavailable(Exception):
    pass


def make_cgroup(name):
    mounts = subprocess.run(["findmnt", "-nt", "cgroup2", "-o", "TARGET"], capture_output=True, text=True, check=False)
    if os.geteuid() != 0 or not mounts.stdout or not Path("/lib/systemd/systemd").exists():
        raise Unavailable("a user manager of its own needs root, cgroup2 and systemd")
    own = Path("/proc/self/cgroup").read_text().partition("0::/")[2].partition("\n")[0]
    cgroup = Path(mounts.stdout.split()[0], own, name)
    try:
        cgroup.mkdir()
    except OSError as error:
        raise Unavailable(f"cannot make a cgroup: {error}") from None
    for part in (".", "cgroup.procs", "cgroup.threads", "cgroup.subtree_control"):
        os.chown(cgroup / part, UID, UID)
    return cgroup


class Login(Box):
    """Every command runs inside as that user, so process ids are those of the namespace."""

    def __init__(self):
        self._cgroup = make_cgroup(f"subagentd-test-{os.getpid()}-{time.monotonic_ns()}")
        super().__init__()
        self.manage_daemon = False
        self.prefix = self.home / ".local"
        for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
            del self.env[name]
        self.env |= {"USER": USER, "XDG_RUNTIME_DIR": f"/run/user/{UID}"}
        self.env["PATH"] = f"{self.bin}:{self.prefix}/bin:/usr/bin:/bin"
        self.runtime_dir = Path(f"/run/user/{UID}/subagentd")
        self.socket = self.runtime_dir / "control.sock"
        self.tmux_socket = self.runtime_dir / "tmux.sock"
        self.hand_over(self.root)

        enter = ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', self._cgroup]
        unshare = [
            "unshare",
            "--cgroup",
            "--pid",
            "--mount",
            "--ipc",
            "--fork",
            "--kill-child",
            "--mount-proc",
        ]
        with self.log.open("ab") as log:
            self._holder = subprocess.Popen(
                [*enter, *unshare, "sh", "-c", INIT, "init", self._cgroup],
                env=self.env | {"PATH": "/usr/bin:/bin"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        until(lambda: self._manager_listens() or self._holder.poll() is not None, "the user manager")
        if self._holder.returncode is not None:
            reason = self.log.read_text()
            self.close()
            raise Unavailable(f"cannot run a user manager: {reason}")
        self.systemctl("is-system-running", "--wait", code=None)

    def _manager_listens(self):
        self._init = next(iter(processes.descendants(self._holder.pid)), None)
        return self._init and self.outside(f"/run/user/{UID}/systemd/private").exists()

    def outside(self, path):
        """Where the tests see a path of the namespace."""
        return Path(f"/proc/{self._init}/root{path}")

    def hand_over(self, path):
        subprocess.run(["chown", "-hR", f"{UID}:{UID}", path], check=True)

    def write(self, path, content, mode=None):
        path = super().write(path, content, mode)
        for part in (path, *path.parents):
            if part.is_relative_to(self.root):
                os.chown(part, UID, UID)
        return path

    def latch(self):
        latch = super().latch()
        self.hand_over(self.root / f"latch-{len(self._latches) - 1}")
        return latch

    def popen(self, *argv, root=False, cwd=None, **options):
        drop = [] if root else ["--setuid", UID, "--setgid", UID]
        # Without --root, a run inside a chroot would leave it, and the overlays with it.
        enter = ["/usr/bin/nsenter", "--target", self._init, "--root", "--mount", "--pid", "--ipc", "--cgroup", *drop]
        return super().popen(*enter, "/usr/bin/env", "-C", cwd or self.work, *argv, **options)

    def ctl(self, *args, **options):
        return self.run("subagentctl", *args, **options)

    def systemctl(self, *args, **options):
        return self.run("systemctl", "--user", *args, **options).stdout.strip()

    def show(self, name, unit="subagentd.service"):
        return self.systemctl("show", "--value", "--property", name, unit)

    def unit_of(self, pid):
        return self.outside(f"/proc/{pid}/cgroup").read_text().strip().rpartition("/")[2]

    def drop_in(self, text, unit="subagentd.service"):
        self.write(self.home / f".config/systemd/user/{unit}.d/test.conf", text)
        self.systemctl("daemon-reload")

    def install(self, prefix=None):
        """Installs the build that is being tested, by default into ~/.local."""
        subprocess.run(
            ["cmake", "--install", BUILD, "--prefix", prefix or self.prefix], check=True, capture_output=True
        )
        self.hand_over(self.home)
        self.systemctl("daemon-reload")

    def describe(self):
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self.log.read_text()[-4000:] + self.systemctl("status", "subagentd*", "-n0", code=None, timeout=5)

    def close(self):
        """Ends the namespaces, and everything in them. Fails if a sanitizer reported."""
        reports = [report.read_text(errors="replace") for report in self.root.glob("sanitizer.*")]
        self._holder.kill()
        self._holder.wait(PATIENCE)
        for child in self._children:
            child.communicate(timeout=PATIENCE)
        until(lambda: "populated 0" in (self._cgroup / "cgroup.events").read_text(), "the cgroup to empty")
        for directory, _, _ in os.walk(self._cgroup, topdown=False):
            os.rmdir(directory)
        for latch in self._latches:
            latch.open()
        shutil.rmtree(self.root, ignore_errors=True)
        assert not reports, "\n".join(reports)
