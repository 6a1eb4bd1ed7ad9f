"""Looks at processes through /proc."""

import os
from pathlib import Path


def _read(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""


def pids():
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def argv(pid):
    return [os.fsdecode(word) for word in _read(pid, "cmdline").split(b"\0")[:-1]]


def environ(pid):
    return dict(os.fsdecode(entry).partition("=")[::2] for entry in _read(pid, "environ").split(b"\0") if entry)


def status(pid):
    """The fields of /proc/PID/status; empty if the process is gone."""
    lines = _read(pid, "status").decode(errors="replace").splitlines()
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def alive(pid):
    return status(pid).get("State", "X")[0] not in "XZ"


def descendants(pid):
    parents = {child: int(status(child).get("PPid", 0)) for child in pids()}
    found = [pid]
    for parent in found:
        found += [child for child in parents if parents[child] == parent]
    return found[1:]


def mentioning(path):
    """The other processes whose environment or argv names something under `path`."""
    needle = os.fsencode(path) + b"/"
    return [pid for pid in pids() if pid != os.getpid() and needle in _read(pid, "environ") + _read(pid, "cmdline")]
