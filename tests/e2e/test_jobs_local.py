"""What is particular to jobs on this machine, and how jobs meet agents."""

import random
import socket
import time

import pytest

from support import BUILD, processes, until
from support.hosts import Jobs, Local
from support.rpc import RpcError


@pytest.fixture
def jobs(box):
    return Jobs(box, Local(box))


def test_a_job_has_its_callers_environment_and_no_one_else_does(box, jobs):
    gate, release = jobs.gate()
    box.script("tool", 'echo "$TOKEN $OTHER" | tr a-z A-Z')
    box.start(env={"DAEMONS_OWN": "1"})
    ref = jobs.run(f"tool; echo $DAEMONS_OWN; {gate}", flags=["-e", "OTHER=canary2"], env={"TOKEN": "canary1"})
    box.until_status(ref, output_tail="CANARY1 CANARY2\n\n")
    assert [argv for argv in map(processes.argv, box.pids()) if "canary" in str(argv)] == []
    release()
    assert jobs.output("tool") == " \n"
    assert jobs.output("echo $PATH", env={"PATH": "/nowhere"}) == "/nowhere\n"
    assert [path for path in box.root.rglob("*") if path.is_file() and b"canary" in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["status", "local:../x"], "not a job id"),
        (["rm", "--force", "local:"], "not a job id"),
        (["stop", "local:a;b"], "not a job id"),
        (["run", "--on=-oProxyCommand=x", "--", "true"], "not a host"),
        (["jobs", "--on", "a b"], "not a host"),
        (["run", "--", " "], "empty"),
        (["run", "-e", "A-B=1", "--", "true"], "A-B"),
        (["run", "-e", "_j_dir=/", "--", "true"], "reserved"),
        (["run", "--name", "a:b", "--", "true"], "colon"),
        (["run", "--on", "far", "--in", "x", "--", "true"], "--in cannot"),
        (["logs", "--from", 1 << 62, "local:x"], "from"),
    ],
)
def test_bad_input_is_refused_before_any_shell_hears_of_it(box, words, message):
    assert message in box.ctl(*words, code=2).stderr
    assert processes.descendants(box.daemon.pid) == []


def test_a_key_starts_one_job(box, jobs):
    with box.rpc() as client:
        params = {"command": ["echo ran >>runs"], "cwd": str(box.work), "key": "once"}
        calls = [client.request("job.start", **params) for _ in range(4)]
        [ref] = {client.reply(call)["ref"] for call in calls}
        box.ctl("wait", ref)
        box.ctl("rm", ref)
        assert client.call("job.start", **params)["ref"] == ref
        with pytest.raises(RpcError, match="1 MiB"):
            client.call("job.start", command=["x" * (2 << 20)])
    assert (box.work / "runs").read_text() == "ran\n"


def test_a_repeated_exec_has_the_first_exit_code(box):
    words = ["exec", "--key", "once", "--", "echo ran | tee -a runs; exit 3"]
    assert box.ctl(*words, code=3).stdout == "ran\n"
    until(lambda: not list(box.state_dir.glob("jobs/*")), "its output to be deleted")
    box.restart()
    repeat = box.ctl(*words, code=3)
    assert (repeat.stdout, (box.work / "runs").read_text()) == ("", "ran\n")
    assert "has run before" in repeat.stderr
    for _ in range(2):
        box.ctl("exec", "--key", "slow", "--timeout", "1ms", "--", "sleep 600", code=124)


def test_a_repeat_of_a_cancelled_exec_says_so(box):
    latch = box.latch()
    words = ["exec", "--key", "once", "--", latch.command]
    box.start()
    first = box.popen(BUILD / "bin/subagentctl", *words)
    latch.reached()
    first.kill()
    until(lambda: not list(box.state_dir.glob("jobs/*")), "the command to be removed")
    assert "use a new key" in box.ctl(*words, code=6).stderr


def test_names_and_listings_are_shared_with_agents(box, jobs):
    agent = box.spawn("true", "--name", "build")
    box.wait(agent)
    good, bad = jobs.finish("true", flags=["--name", "build"]), jobs.run("exit 3")
    refused = box.ctl("status", "build", code=2).stderr
    assert agent in refused and good in refused
    assert box.status("local:build")["ref"] == box.status(good.removeprefix("local:")[:-2])["ref"] == good
    assert "is a job" in box.ctl("peek", good, code=2).stderr
    assert box.ctl("wait", agent, good, bad, code=1).stdout == f"{agent} done\n{good} finished\n{bad} finished\n"
    assert box.ctl("list", "-q").stdout.split() == [agent, good, bad]
    assert box.ctl("list", "-q", "--state", "finished").stdout.split() == [good, bad]
    assert "exit 3: exit 3" in box.ctl("list").stdout


def test_an_agent_starts_after_a_job(box, jobs):
    gate, release = jobs.gate()
    ref = jobs.run(f"{gate}; echo built >artifact")
    agent = box.spawn("cat artifact", "--after", ref)
    box.until_status(agent, state="queued", reason="after")
    box.restart()
    release()
    assert box.wait(agent) == "built"

    doomed = box.spawn("touch ran", "--after", jobs.run("exit 1"))
    box.wait(doomed, code=1)
    assert not (box.work / "ran").exists()
    box.ctl("spawn", "--harness", "shell", "--after", "local:unknown", "general", "true", code=6)


def test_run_in_an_agents_tree(box, jobs):
    box.repo()
    agent = box.spawn("git commit -q --allow-empty -m Theirs", "--worktree")
    box.wait(agent)
    tree = box.status(agent)["worktree"]
    until(lambda: not (box.root / tree).exists(), "the clean tree to be removed")
    ran = box.ctl("run", "--in", agent, "--wait", "--", "pwd; git log -1 --format=%s; exit 2", code=1)
    assert ran.stdout == f"{tree}\nTheirs\n"
    assert "exit code 2" in ran.stderr


def test_the_end_of_a_job_is_notified(box, jobs):
    note = box.script("note", f'echo "$@" >>{box.work}/notes')
    box.configure(notify=[str(note), "{name}", "{state}", "{exit_code}"])
    jobs.run("exit 3", flags=["--name", "build"])
    notes = box.work / "notes"
    assert until(lambda: notes.exists() and notes.read_text()) == "build finished 3\n"


def test_a_running_job_does_not_wake_the_daemon(box, jobs):
    ref = jobs.run("sleep 600")

    def is_quiet():
        def switches():
            return {pid: processes.status(pid).get("voluntary_ctxt_switches") for pid in box.pids()}

        before = switches()
        time.sleep(2)
        return switches() == before

    until(is_quiet, "two seconds in which nothing runs")
    box.ctl("stop", ref)


def test_a_whole_log_outlasts_the_daemon_in_the_middle_of_a_page(box, jobs):
    noise = random.Random(1).randbytes(9 << 20)
    ref = jobs.finish("cat", box.write("noise", noise))
    reader = box.popen(BUILD / "bin/subagentctl", "logs", "--all", ref, text=False)
    start = reader.stdout.read(1000)
    box.restart()
    assert start + reader.stdout.read() == noise
    assert reader.wait() == 0


def test_two_gigabytes_pass_in_bounded_memory_and_disk(box, jobs):
    command = "yes | head -c 2G; du -k ~/.local/state/subagentd/jobs | tail -1 >used"
    result = box.json("exec", "--", command, timeout=240)
    assert result["dropped_bytes"] == (2 << 30) - (8 << 20)
    assert int((box.work / "used").read_text().split()[0]) < 160 << 10
    if BUILD.name != "sanitize":
        assert int(processes.status(box.daemon.pid)["VmHWM"].split()[0]) < 32 << 10


def test_a_stop_that_comes_before_the_command_has_started_is_not_lost(box):
    # The wrapper runs mkfifo between reporting its start and starting the command.
    latch = box.latch()
    box.script("mkfifo", f'trap "" TERM; {latch.command}; exec /usr/bin/mkfifo "$@"')
    ref = box.ctl("run", "--", "touch ran").stdout.strip()
    latch.reached()
    stopping = box.popen("subagentctl", "stop", ref)
    until(lambda: list(box.state_dir.glob("jobs/*/stopped")), "the stop to arrive")
    latch.open()
    stopping.wait()
    assert box.until_status(ref, state="finished")["exit_code"] == 143
    assert not (box.work / "ran").exists()


@pytest.mark.parametrize("size", [16_000, 900_000])
def test_an_execs_output_outlives_a_daemon_that_dies_while_sending_it(box, size):
    command = f"head -c {size} /dev/zero | tr '\\0' '\\1'; exit 3"
    with box.rpc() as client:
        number = client.request("job.exec", command=[command], key="once")
        client.socket.recv(1, socket.MSG_PEEK)
        # The host serves requests in turn, so any removal is over by the end of this one.
        box.ctl("jobs", "--refresh")
        box.restart()
        try:
            result = client.reply(number)
        except ValueError:
            result = box.json("exec", "--key", "once", "--", command, code=3)
    assert (result["exit_code"], result["text"]) == (3, "\1" * size)
