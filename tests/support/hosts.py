"""Real SSH servers on loopback, each in a mount namespace of its own with one account that exists only there."""

import contextlib
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import threading
from pathlib import Path

from support import CACHE, processes, until

ACCOUNT, UID = "visitor", 54321
PASSWORD = "it's a $ecret"
# openssl passwd -6 -salt subagentd "$PASSWORD"
PASSWORD_HASH = "$6$subagentd$2td2/DtO6ix5hdxBSx7nKHJGWjJqg6dUX/jB4BrWhPAJVU.NL9htTy1TET5B2Ber2NjWQZ3GbmLA8o9toWzFI0"


class Unavailable(Exception):
    pass


def program(name):
    """As ./dev has unpacked it, or else the system's own."""
    path = shutil.which(name, path=f"{CACHE}/bin:/usr/sbin:/usr/bin:/sbin:/bin")
    if not path:
        raise Unavailable(f"{name} is not installed")
    return Path(path).resolve()


class Local:
    """This machine, with the interface of a Server."""

    name, link = "local", "sh"

    def __init__(self, box):
        self.home = box.home
        self.jobs = self.home / ".local/state/subagentd/jobs"


class Relay:
    """The network between us and a server. It can drop its connections, or swallow what they carry."""

    def __init__(self, target):
        self.target = target
        self.carried = 0
        self.silent = False
        # The connection that carries these many more bytes to the client is dropped instead.
        self.cut_after = None
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._ends = []
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._carry, args=(self._listener.accept()[0],), daemon=True).start()

    def _carry(self, near):
        with contextlib.suppress(OSError), near, socket.create_connection(("127.0.0.1", self.target)) as far:
            self._ends += [near, far]
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := (source := select.select([near, far], [], [])[0][0]).recv(1 << 18):
                if source is far and self.cut_after is not None and self.carried + len(data) > self.cut_after:
                    self.cut_after = None
                    return
                if not self.silent:
                    self.carried += len(data) if source is far else 0
                    (far if source is near else near).sendall(data)

    def cut(self):
        for end in self._ends:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()


class Server:
    """
    `kind` is "openssh", or "dropbear" on a host that has nothing but BusyBox. `shell` is the account's, `sh` stands
    in for /bin/sh, and `without` names applets to leave out or, with OpenSSH, directories to empty.
    `settings` go into the client's configuration.
    """

    link = "libssh"

    def __init__(
        self, box, name, kind="openssh", *, shell="/bin/sh", sh=None, without=(), home=None, sudoers="", **settings
    ):
        if os.getuid() != 0:
            raise Unavailable("the SSH servers need root, for their namespaces")
        self.program = program("sshd" if kind == "openssh" else "dropbear")
        program("sudo")
        self.box, self.name, self.kind = box, name, kind
        self.dir = box.root / f"host-{name}"
        self.home = home or self.dir / "home"
        self.jobs = self.home / ".local/state/subagentd/jobs"
        self.root_home = self.dir / "root"
        self.key, self.host_key, self.known_hosts = self.dir / "key", self.dir / "host_key", self.dir / "known_hosts"
        self.server_options = []
        self.process = None
        box.root.chmod(0o755)
        self._make_keys()
        self._mounts = self._make_account(shell, sudoers) + self._make_tools(sh, without)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.relay = Relay(self.port)
        self.trust(self.host_key)
        self.configure(**settings)
        self.start()

    def keygen(self, name):
        self.box.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.dir / name)
        return self.dir / name

    def _make_keys(self):
        self.dir.mkdir()
        self.keygen("key")
        self.keygen("host_key")
        (self.home / ".ssh").mkdir(parents=True, exist_ok=True)
        with (self.home / ".ssh/authorized_keys").open("a") as keys:
            keys.write(public(self.key))
        for path in (self.home, self.home / ".ssh", self.home / ".ssh/authorized_keys"):
            os.chown(path, UID, UID)
        if self.kind == "dropbear":
            self.box.run(program("dropbearconvert"), "openssh", "dropbear", self.host_key, self.dir / "dropbear_key")

    def _make_account(self, shell, sudoers):
        self.root_home.mkdir(mode=0o700)
        files = {
            "passwd": f"root:x:0:0::{self.root_home}:/bin/sh\nsshd:x:100:65534::/run/sshd:/bin/false\n"
            f"{ACCOUNT}:x:{UID}:{UID}::{self.home}:{shell}\n",
            "shadow": f"root:*:19000::::::\n{ACCOUNT}:{PASSWORD_HASH}:19000::::::\n",
            "shells": f"{shell}\n",
            "profile": "",
            "sudoers": f"Defaults !fqdn, !syslog, !pam_session, timestamp_timeout=0\n{sudoers}\n",
        }
        return [
            (self.box.write(self.dir / name, text, 0o440 if name == "sudoers" else 0o644), f"/etc/{name}")
            for name, text in files.items()
        ]

    def _make_tools(self, sh, without):
        if self.kind == "openssh":
            (self.dir / "empty").mkdir()
            hidden = [(self.dir / "empty", path) for path in without]
            return [*hidden, (sh, os.path.realpath("/bin/sh"))] if sh else hidden
        tools = self.dir / "bin"
        tools.mkdir()
        shutil.copy(program("busybox"), tools)
        for applet in set(self.box.run(tools / "busybox", "--list").stdout.split()) - {"busybox", *without}:
            (tools / applet).symlink_to("busybox")
        return [(tools, "/usr/bin")]

    def trust(self, host_key, marker=""):
        self.known_hosts.write_text(f"{marker}[127.0.0.1]:{self.relay.port},[127.0.0.1]:{self.port} {public(host_key)}")

    def configure(self, **settings):
        """Writes this host's part of the client's configuration."""
        usual = {
            "HostName": "127.0.0.1",
            "Port": self.relay.port,
            "User": ACCOUNT,
            "IdentityFile": self.key,
            "UserKnownHostsFile": self.known_hosts,
            "GlobalKnownHostsFile": "/dev/null",
            "KexAlgorithms": "curve25519-sha256",
        }
        lines = "".join(f"  {key} {value}\n" for key, value in (usual | settings).items())
        self.box.write(self.dir / "config", f"Host {self.name}\n{lines}")
        self.config = self.box.write(self.box.root / "ssh_config", f"Include {self.box.root}/host-*/config\n")
        if not (self.box.config_dir / "config.yaml").exists():
            self.box.configure(ssh_config=str(self.config))

    def start(self):
        if self.kind == "openssh":
            options = [
                f"ListenAddress=127.0.0.1:{self.port}",
                f"HostKey={self.host_key}",
                "PidFile=none",
                "StrictModes=no",
            ]
            options += ["PasswordAuthentication=no", "KbdInteractiveAuthentication=no", *self.server_options]
            # Newer versions are several programs, which sshd would look for where they are installed.
            for part in self.program.parents[1].glob("lib/openssh/sshd-*"):
                options.append(f"Sshd{part.name.removeprefix('sshd-').title()}Path={part}")
            argv = [self.program, "-D", "-e", "-f", "/dev/null", *(f"-o{option}" for option in options)]
        else:
            argv = [
                self.program,
                "-FEs",
                "-P",
                "/run/pid",
                "-p",
                f"127.0.0.1:{self.port}",
                "-r",
                self.dir / "dropbear_key",
            ]
        steps = [f"hostname {self.name}", "mount -t tmpfs -o mode=755 run /run", "mkdir /run/sshd"]
        steps += [f"mount --bind {source} {target}" for source, target in self._mounts]
        script = " && ".join([*steps, 'exec "$@"'])
        with (self.dir / "log").open("a") as log:
            self.process = self.box.popen(
                "unshare", "--mount", "--uts", "sh", "-c", script, "sh", *argv, stdout=log, stderr=log, cwd="/"
            )
        until(lambda: self._listens() or self.process.poll() is not None, f"{self.name} to listen")
        assert self.process.returncode is None, (self.dir / "log").read_text()

    def _listens(self):
        return re.search(f"0100007F:{self.port:04X} 0+:0+ 0A", Path("/proc/net/tcp").read_text())

    def stop(self):
        """Ends the server and its connections. Jobs go on."""
        self.process.kill()
        self.process.wait()
        self.relay.cut()

    def pids(self):
        """Every process on this host, by its namespace."""
        namespace = _namespace(self.process.pid)
        return [pid for pid in processes.pids() if namespace and _namespace(pid) == namespace and processes.alive(pid)]

    def close(self):
        for pid in self.pids():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.relay.close()

    def ssh(self, *args, **options):
        return self.box.run(
            "ssh", "-F", self.config, "-oBatchMode=yes", *args, **{"stdin": subprocess.DEVNULL, **options}
        )


def _namespace(pid):
    with contextlib.suppress(OSError):
        return os.readlink(f"/proc/{pid}/ns/uts")


def public(key):
    return Path(f"{key}.pub").read_text()


class Jobs:
    """subagentctl's job commands, for one host."""

    def __init__(self, box, host):
        self.box, self.host = box, host

    def run(self, *command, flags=(), **options):
        return self.box.ctl("run", "--on", self.host.name, *flags, "--", *command, **options).stdout.strip()

    def exec(self, *command, flags=(), **options):
        return self.box.ctl("exec", "--on", self.host.name, *flags, "--", *command, **options)

    def finish(self, *command, **options):
        """Runs a job that must succeed, and returns its reference."""
        ref = self.run(*command, **options)
        self.box.ctl("wait", ref)
        return ref

    def output(self, *command, **options):
        return self.box.ctl("logs", self.finish(*command, **options)).stdout

    def listing(self, *flags, **options):
        return {job["ref"]: job for job in self.box.json("jobs", "--on", self.host.name, *flags, **options)}

    def link(self):
        with self.box.rpc() as client:
            return client.call("job.list", host=self.host.name, cached=True)["hosts"][0]["link"]

    def dir(self, ref):
        return self.host.jobs / ref.rpartition(":")[2]

    def gate(self, name="gate"):
        """A shell command that blocks, and a function that lets it go on."""
        path = self.host.home / name
        os.mkfifo(path)
        path.chmod(0o666)
        return f"read _ <{path}", lambda: path.write_text("\n")
