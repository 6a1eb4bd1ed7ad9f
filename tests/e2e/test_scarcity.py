"""A full disk, a damaged database or session file, and too few watches or descriptors."""

import contextlib
import os
import resource
import sqlite3
import subprocess

import pytest

from support import BUILD, processes, until
from support.rpc import Client
from support.sessions import session_line, spawn_follower


@pytest.fixture
def small_disk(box):
    """Puts the state directory on a file system of 4 MiB, and returns the path of a file with which to fill it."""
    box.state_dir.mkdir(parents=True)
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", box.state_dir], check=False).returncode:
        pytest.skip("mounting a small file system needs root")
    yield box.state_dir / "ballast"
    (box.state_dir / "ballast").unlink(missing_ok=True)
    box.ctl("shutdown", "--all")
    subprocess.run(["umount", "--lazy", box.state_dir], check=True)


def fill(box, path):
    """Fills the disk. Says whether the write-ahead log is empty too, since commits reuse the room that it has."""
    path.unlink(missing_ok=True)
    with contextlib.closing(sqlite3.connect(box.state_dir / "state.db")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    with contextlib.suppress(OSError), path.open("wb", buffering=0) as ballast:
        while True:
            ballast.write(bytes(4096))
    return not (box.state_dir / "state.db-wal").stat().st_size


def test_a_full_disk_delays_results_and_loses_none(box, standin, small_disk):
    latch = box.latch()
    signals = standin.spawn(f"$ {latch.command}; seq 5000")
    prints = box.spawn(f"{latch.command}; seq 5000")
    quiet = standin.spawn(f"$ {latch.command}; echo short")
    asks = standin.spawn("$ subagentctl signal blocked Which; read -r word; echo $word")
    box.wait(asks, code=3)
    latch.reached(3)
    box.until_status(quiet, state="working")
    until(lambda: fill(box, small_disk), "the disk to be full")

    assert "disk is full" in box.ctl("spawn", "--harness", "shell", "general", "true", code=1).stderr
    assert "disk is full" in box.ctl("send", signals, "more", code=1).stderr
    box.ctl("answer", asks, "refused", code=1)
    latch.open()
    until(lambda: "results are collected once" in box.log.read_text())
    assert len(box.json("list")) == 4

    small_disk.unlink()
    numbers = "\n".join(map(str, range(1, 5001)))
    assert [box.wait(agent) for agent in (signals, prints, quiet)] == [numbers, numbers, "short"]
    box.ctl("answer", asks, "taken")
    assert box.wait(asks) == "taken"
    assert len(list((box.state_dir / "agents").iterdir())) == 4


@pytest.mark.parametrize("offset", [0, 4096])
def test_a_damaged_database_is_named_and_left_alone(box, offset):
    latch = box.latch()
    agent = box.spawn(f"{latch.command}; echo survived")
    latch.reached()
    pid = box.status(agent)["pid"]
    box.ctl("shutdown")
    database = box.state_dir / "state.db"
    sound = database.read_bytes()
    damaged = sound[:offset] + b"\xa5" * (len(sound) - offset)
    database.write_bytes(damaged)

    assert f"{database} is damaged" in box.ctl("list", code=1).stderr
    assert database.read_bytes() == damaged
    assert processes.alive(pid)
    database.write_bytes(sound)
    latch.open()
    assert box.wait(agent) == "survived"


def test_a_database_from_a_later_release_is_refused(box):
    box.ctl("shutdown")
    with (box.state_dir / "state.db").open("r+b") as database:
        database.seek(60)  # user_version
        database.write((999).to_bytes(4, "big"))
    assert "newer subagentd" in box.run(BUILD / "bin/subagentd", code=1).stderr


@pytest.mark.parametrize("limit", ["max_inotify_watches", "max_inotify_instances"])
def test_without_inotify_the_daemon_says_so_and_polls(box, standin, limit):
    own_limits = ["unshare", "--user", "--map-root-user"]
    if os.getuid() or box.run(*own_limits, "true", code=None).returncode:
        pytest.skip("lowering the limit for one daemon needs root and user namespaces")
    box.start(*own_limits, "sh", "-c", f'echo 0 >/proc/sys/user/{limit} && exec "$0"')
    agent = standin.spawn("one")
    assert box.send(agent, "two", "--wait") == "echo: two"
    assert box.wait(box.spawn("echo three")) == "three"
    assert "fs.inotify.max_user_watches" in box.log.read_text()


def test_out_of_descriptors_nobody_is_declared_dead(box, standin):
    latch = box.latch()
    agent = standin.spawn(f"$ {latch.command}; echo unharmed")
    latch.reached()
    with box.rpc() as early, contextlib.ExitStack() as crowd:
        early.call("daemon.ping")
        resource.prlimit(box.daemon.pid, resource.RLIMIT_NOFILE, (40, 40))
        for _ in range(40):
            crowd.enter_context(Client(box.socket))
        until(lambda: "cannot accept a client: Too many open files" in box.log.read_text())
        latch.open()
        until(lambda: "status.jsonl: Too many open files" in box.log.read_text())
        assert early.call("agent.status", ref=agent)["state"] == "working"
    assert box.wait(agent) == "unharmed"
    assert box.status(agent)["restarts"] == 0


def test_a_garbage_line_and_a_truncated_session_file_are_reported_and_survived(box):
    latch = box.latch()
    session = box.write("session.jsonl", "")
    agent = spawn_follower(box, session, latch.command)
    latch.reached()

    def append(text):
        with session.open("a") as file:
            file.write(text)

    append(session_line("before") + '{"payload":{"item":{"type":"AgentMessage","cont\0\n' + session_line("after"))
    box.until_status(agent, entries=2)
    session.write_text("")
    until(lambda: "was truncated" in box.ctl("logs", agent).stdout)
    append(session_line("afresh"))
    box.until_status(agent, entries=3)
    latch.open()
    assert box.wait(agent) == "finished"
    assert "not JSON" in box.ctl("logs", agent).stdout
    assert "not JSON" in box.log.read_text()
