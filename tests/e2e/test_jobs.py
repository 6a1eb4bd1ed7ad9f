"""The same jobs on this machine, on OpenSSH with dash, and on Dropbear with BusyBox."""

import json
import os
import random
import re
import shutil
import signal
import time

import pytest

from support import BUILD, processes, until
from support.hosts import Jobs, Local

MIB = 1 << 20
TAIL = 8 * MIB


@pytest.fixture(params=["local", "openssh", "dropbear"])
def jobs(request, box, serve):
    host = Local(box) if request.param == "local" else serve("far", request.param)
    return Jobs(box, host)


def until_printed(box, ref):
    return box.until_status(ref, output_tail=lambda text: text.endswith("\n"))["output_tail"]


def test_life_of_a_job(box, jobs):
    gate, release = jobs.gate()
    command = f"{gate}; echo out; echo err >&2; exit 7"
    before = time.time() * 1000
    ref = jobs.run(command, flags=["--name", "café"])
    assert re.fullmatch(jobs.host.name + r":[0-9a-z]{8}-[0-9a-f]{8}", ref)
    assert jobs.link() == jobs.host.link

    status = box.status("café")
    assert (status["state"], status["exit_code"], status["command"]) == ("running", None, command)
    assert before - 1 <= status["started_at"] <= time.time() * 1000
    assert os.getsid(status["pid"]) == os.getpgid(status["pid"]) == status["pid"]
    assert jobs.dir(ref).stat().st_mode & 0o777 == 0o700
    assert box.json("logs", ref) == {"text": "", "cursor": 0, "dropped_bytes": 0}
    box.ctl("wait", "--timeout", "50ms", ref, code=124)
    assert "still running" in box.ctl("rm", ref, code=1).stderr

    release()
    assert box.ctl("wait", ref, code=1).stdout == f"{ref} finished\n"
    box.ctl("wait", "--timeout", "0", ref, code=1)
    status = box.status(ref)
    assert (status["exit_code"], status["output_size"], status["output_tail"]) == (7, 8, "out\nerr\n")
    assert box.json("logs", "--from", 4, ref) == {"text": "err\n", "cursor": 8, "dropped_bytes": 0}

    box.ctl("rm", ref)
    assert not jobs.dir(ref).exists()
    assert box.json("status", ref, code=6)["state"] == "missing"
    for command in ("wait", "logs", "stop", "rm"):
        box.ctl(command, ref, code=6)
    events = map(json.loads, box.ctl("events", "--json", ref).stdout.splitlines())
    assert [(event["type"], event["job"]["state"]) for event in events] == [
        ("job.state", "running"),
        ("job.state", "finished"),
        ("job.removed", "finished"),
    ]


def test_words_directory_and_variables_arrive_as_given(box, jobs):
    words = ["it's", '"a b"', "$HOME", "`id`", "!!", "back\\slash\\n", "two\nlines", "", "*", "é\x81ü", "-n"]
    assert jobs.output("printf", "[%s]", *words) == "".join(f"[{word}]" for word in words)

    directory = jobs.host.home / "a 'dir' $(touch ran)"
    directory.mkdir()
    flags = ["-C", directory, "-e", "A=it's\n$x", "-e", "PATH=/nowhere"]
    assert jobs.output('pwd; printf %s "$A"', flags=flags) == f"{directory}\nit's\n$x"
    assert not list(box.root.rglob("ran"))
    assert jobs.output("pwd") == f"{box.work if jobs.host.name == 'local' else jobs.host.home}\n"

    long = "echo " + "x" * 100_000 + " | wc -c"
    ref = jobs.finish(long)
    status = box.status(ref)
    assert (status["command"], status["output_tail"]) == (long, "100001\n")

    before = set(jobs.host.jobs.iterdir())
    refused = box.ctl("run", "--on", jobs.host.name, "-C", "/no/such", "--", "true", code=None)
    assert refused.returncode and "/no/such" in refused.stderr
    assert set(jobs.host.jobs.iterdir()) == before


def test_a_job_ignores_no_signal_and_holds_none_of_our_descriptors(jobs):
    ignored, *descriptors = jobs.output("grep SigIgn /proc/$$/status; exec ls /proc/self/fd").splitlines()
    usual = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    assert [number for number in usual if int(ignored.split()[1], 16) >> (number - 1) & 1] == []
    assert descriptors == ["0", "1", "2", "3"]


def test_reopening_the_output_loses_none_of_it(jobs):
    command = "echo one; echo two >/dev/stderr; echo three | tee /dev/stdout; echo four"
    assert jobs.output(command) == jobs.exec(command).stdout == "one\ntwo\nthree\nthree\nfour\n"


def test_a_process_that_is_left_behind_holds_nothing_up_and_is_still_logged(box, jobs):
    gate, release = jobs.gate()
    ref = jobs.finish(f"({gate}; echo late) & echo early")
    assert box.ctl("logs", ref).stdout == "early\n"
    release()
    box.until_status(ref, output_tail="early\nlate\n")

    ref = jobs.run(f"setsid sh -c 'echo away; {gate}' & wait")
    until_printed(box, ref)
    box.ctl("stop", ref)
    box.until_status(ref, exit_code=143)
    release()


def test_a_signal_to_its_own_group_ends_a_job_with_a_code(box, jobs):
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGUSR1):
        command = f"echo said; kill -{number:d} 0"
        assert jobs.exec(command, code=128 + number).stdout == "said\n"
        status = box.json("wait", jobs.run(command), code=1)
        assert (status["exit_code"], status["output_tail"]) == (128 + number, "said\n")


def test_stop_reaches_the_group_and_says_what_it_did(box, jobs):
    ref = jobs.run("sleep 600 & echo $!; wait")
    child = int(until_printed(box, ref))
    [stopped] = box.json("stop", ref)
    assert (stopped["signalled"], stopped["job"]["exit_code"]) == (True, 143)
    assert stopped["job"]["output_tail"] == f"{child}\n"
    assert not processes.alive(child)
    assert "nothing was signalled" in box.ctl("stop", ref).stderr

    ref = jobs.run("(trap '' TERM; exec sh -c 'echo $$; exec sleep 600'); echo unreached")
    child = int(until_printed(box, ref))
    assert "still running" in box.ctl("stop", ref).stderr
    assert box.json("stop", "--signal", "KILL", ref)[0]["job"]["exit_code"] == 137
    until(lambda: not processes.alive(child))

    ref = jobs.run("echo $$; exec sleep 600")
    child = int(until_printed(box, ref))
    box.ctl("rm", "--force", ref)
    until(lambda: not processes.alive(child))
    assert not jobs.dir(ref).exists()


def test_a_killed_job_is_lost_and_a_stranger_with_its_pid_is_left_alone(box, jobs):
    ref = jobs.run("sleep 600")
    waiter = box.popen(BUILD / "bin/subagentctl", "wait", ref)
    os.killpg(box.status(ref)["pid"], signal.SIGKILL)
    assert waiter.wait() == 5
    assert box.status(ref)["exit_code"] is None

    stranger = box.popen("sleep", 600, start_new_session=True, user=jobs.host.home.stat().st_uid)
    _, node, identity = (jobs.dir(ref) / "pid").read_text().split()
    boot = identity.split(".")[0]
    with open(f"/proc/{stranger.pid}/stat") as stat:
        born = int(stat.read().split()[21])

    def claim(identity):
        (jobs.dir(ref) / "pid").write_text(f"{stranger.pid} {node} {identity}\n")
        return box.status(ref)["state"]

    for other in (f"{boot}.{born - 1}", f"another-boot.{born}"):
        assert claim(other) == "lost"
        assert not box.json("stop", "--signal", "KILL", ref)[0]["signalled"]
    assert claim(f"{boot}.{born}") == "running"
    stranger.kill()
    until(lambda: processes.status(stranger.pid)["State"][0] == "Z")
    assert box.status(ref)["state"] == "lost"


def test_a_damaged_exit_file_is_neither_a_success_nor_expired(box, jobs):
    ref = jobs.finish("exit 0")
    for text, state in (("x y\n", "lost"), (" 1700000000\n", "lost"), ("0", "lost"), (f"0 {'9' * 23}\n", "finished")):
        (jobs.dir(ref) / "exit").write_text(text)
        box.until_status(ref, state=state)
        assert jobs.listing("--refresh")[ref]["state"] == state


def test_cursors_count_raw_bytes(box, jobs):
    gate, release = jobs.gate()
    ref = jobs.run(rf"printf 'a\377\000b\342\202'; {gate}; printf '\254z\360\237'")
    box.until_status(ref, output_size=6)
    assert box.json("logs", ref) == {"text": "a\ufffd\ufffdb", "cursor": 4, "dropped_bytes": 0}
    release()
    box.ctl("wait", ref)
    assert box.json("logs", "--from", 4, ref) == {"text": "€z\ufffd", "cursor": 10, "dropped_bytes": 0}

    noise = random.Random(1).randbytes(3 * MIB + 17)
    ref = jobs.finish("cat", box.write(jobs.host.home / "noise", noise))
    assert box.ctl("logs", "--all", ref, text=False).stdout == noise
    assert box.ctl("logs", "--all", "--from", MIB + 5, ref, text=False).stdout == noise[MIB + 5 :]
    assert box.json("logs", ref)["cursor"] == len(noise)


def test_a_backlog_stays_on_the_host(box, jobs):
    whole = "".join(f"{number}\n" for number in range(1, 2_500_001))
    ref = jobs.finish("cat", box.write(jobs.host.home / "numbers", whole))
    page = box.json("logs", ref)
    dropped = len(whole) - TAIL
    assert (page["cursor"], page["dropped_bytes"]) == (len(whole), dropped)
    assert page["text"] == f"[{dropped} bytes dropped]\n" + whole[-TAIL:]
    if jobs.host.name != "local":
        assert jobs.host.relay.carried < TAIL + MIB
    for lines in (0, 1, 3, 200_000):
        assert box.ctl("logs", "--tail", lines, ref).stdout == whole[len(whole) - 8 * lines :]
    assert len(box.ctl("logs", "--tail", 2_000_000, ref).stdout) == TAIL


def test_exec(box, jobs):
    assert jobs.exec("echo out; echo err >&2; exit 42", code=42).stdout == "out\nerr\n"
    assert jobs.exec("echo so far; sleep 600", flags=["--timeout", "500ms"], code=124).stdout == "so far\n"

    size = 100 * MIB
    result = box.json("exec", "--on", jobs.host.name, "--", f"yes | head -c {size}; printf end")
    assert (result["exit_code"], result["dropped_bytes"]) == (0, size + 3 - TAIL)
    assert result["text"].partition("\n")[2] == ("y\n" * (TAIL // 2) + "end")[-TAIL:]

    pid_file = jobs.host.home / "pid"
    command = f"echo $$ >{pid_file}; exec sleep 600"
    client = box.popen(BUILD / "bin/subagentctl", "exec", "--on", jobs.host.name, "--", command)
    pid = int(until(lambda: pid_file.exists() and pid_file.read_text()))
    assert jobs.listing("--refresh") == {}
    client.send_signal(signal.SIGINT)
    until(lambda: not processes.alive(pid), "the command to go with its client")
    until(lambda: not list(jobs.host.jobs.iterdir()), "every exec to be tidied away")


def test_jobs_are_found_again_without_the_database(box, jobs):
    gate, release = jobs.gate()
    done, running = jobs.finish("echo done", flags=["--name", "first"]), jobs.run(gate)
    box.kill()
    for path in box.state_dir.glob("state.db*"):
        path.unlink()
    box.start()
    found = jobs.listing()
    assert [(ref, job["state"], job["name"], job["output_size"]) for ref, job in found.items()] == [
        (done, "finished", "first", 5),
        (running, "running", None, 0),
    ]
    release()
    until(lambda: [job["state"] for job in box.json("list")] == ["finished"] * 2, "the end to be noticed unasked")


def test_retention(box, jobs):
    long_ago = int(time.time()) - 8 * 86400
    old, recent = jobs.finish("true"), jobs.finish("true")
    running, lost = jobs.run("sleep 600"), jobs.run("sleep 600")
    os.killpg(box.status(lost)["pid"], signal.SIGKILL)
    box.ctl("wait", lost, code=5)
    (jobs.dir(old) / "exit").write_text(f"0 {long_ago}\n")
    (jobs.dir(recent) / "exit").write_text(f"0 {long_ago + 86400 + 600}\n")
    outside = shutil.copytree(jobs.dir(old), jobs.host.home / "outside", ignore=lambda *_: ["alive", "pipe"])
    (jobs.host.jobs / "linked-job").symlink_to(outside)
    (jobs.host.jobs / "not-a-job").mkdir()
    for path in jobs.host.jobs.rglob("*"):
        os.utime(path, (0, 0))

    assert box.json("gc", "--dry-run")["removed"] == [old]
    assert f"removed {old}" in box.ctl("jobs", "--on", jobs.host.name, "--refresh").stderr
    assert list(jobs.listing()) == [recent, running, lost]
    assert not jobs.dir(old).exists()

    (jobs.dir(lost) / "seen").write_text(f"{long_ago}\n")
    assert box.json("gc")["removed"] == [lost]
    assert (outside / "exit").exists() and (jobs.host.jobs / "not-a-job").exists()
    box.ctl("rm", "--force", running)
