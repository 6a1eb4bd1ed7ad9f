"""subagentctl starts the daemon, and outlasts it."""

import fcntl
import json
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import BUILD, PATIENCE, processes, until

CTL = BUILD / "bin/subagentctl"
PING = '{"jsonrpc": "2.0", "id": 1, "method": "daemon.ping"}\n'


def daemon_pid(box):
    return json.loads(box.ctl("rpc", input=PING).stdout)["result"]["pid"]


def until_waiting(child):
    """`wait` starts to catch Ctrl-C once it knows which prompts it waits for."""
    until(lambda: int(processes.status(child.pid)["SigCgt"], 16) & 1 << signal.SIGINT - 1, "the wait to begin")


def test_twenty_clients_start_one_daemon_over_a_stale_socket(box):
    box.start()
    box.kill()
    box.manage_daemon = False
    with ThreadPoolExecutor(20) as pool:
        (pid,) = set(pool.map(lambda _: daemon_pid(box), range(20)))
    assert [other for other in box.pids() if "--ready-fd" in processes.argv(other)] == [pid]
    assert os.getsid(pid) == pid
    box.ctl("shutdown")
    until(lambda: not processes.alive(pid), "the daemon to end")
    assert daemon_pid(box) != pid


def test_the_daemon_gets_no_secret_from_whoever_starts_it(box):
    box.manage_daemon = False
    box.ctl("list", env={"TOKEN": "canary"})
    assert "TOKEN" not in processes.environ(daemon_pid(box))


def test_a_daemon_that_an_agent_started_outlives_the_agent(box):
    latch = box.latch()
    ref = box.spawn(f"{latch.command}; echo '{PING.strip()}' | subagentctl rpc >pong")
    latch.reached()
    box.kill()
    latch.open()
    until(lambda: (box.work / "pong").exists() and (box.work / "pong").read_text(), "the agent to start the daemon")
    box.wait(ref)
    assert daemon_pid(box) == json.loads((box.work / "pong").read_text())["result"]["pid"]


def test_the_daemons_reason_for_not_starting_is_relayed(box):
    box.manage_daemon = False
    box.configure(max_agents="3x")
    assert 'config.yaml:1: max_agents: "3x"' in box.ctl("list", code=2).stderr


def test_some_commands_never_start_a_daemon(box):
    box.manage_daemon = False
    assert box.ctl("list", "--summary").stdout == ""
    box.ctl("shutdown", "--all")
    box.ctl("signal", "done", input="yes", env={"SUBAGENT_RUNTIME": box.work, "SUBAGENT_LAUNCH": 1})
    assert json.loads((box.work / "status.jsonl").read_text())["text"] == "yes"
    assert not box.state_dir.exists()


def test_the_summary_gives_up_on_a_daemon_that_hangs(box):
    box.start()
    box.daemon.send_signal(signal.SIGSTOP)
    try:
        assert "did not answer in time" in box.ctl("list", "--summary", code=7).stderr
    finally:
        box.daemon.send_signal(signal.SIGCONT)


def test_shutdown_says_in_json_whether_there_was_a_daemon(box):
    assert [box.json("shutdown") for _ in range(2)] == [{"was_running": True}, {"was_running": False}]


def test_shutdown_all_without_a_daemon_does_not_claim_success(box, standin):
    box.wait(standin.spawn("hello"))
    box.kill()
    assert "not running" in box.ctl("shutdown", "--all", code=7).stderr


def test_wait_restarts_the_daemon_and_keeps_to_its_prompt(box):
    latch = box.latch()
    ref = box.spawn(f"{latch.command}; echo first")
    latch.reached()
    waiting = box.popen(CTL, "wait", ref)
    until_waiting(waiting)
    box.send(ref, "echo second")
    box.kill()
    latch.open()
    assert waiting.communicate(timeout=PATIENCE)[0].strip() == "first"
    assert waiting.returncode == 0


def test_a_timeout_holds_while_the_daemon_hangs(box):
    ref = box.spawn(box.latch().command)
    box.daemon.send_signal(signal.SIGSTOP)
    try:
        box.ctl("wait", ref, "--timeout", "10ms", code=124)
    finally:
        box.daemon.send_signal(signal.SIGCONT)


def test_followers_miss_and_repeat_nothing_across_a_restart(box):
    latch = box.latch()
    ref = box.spawn(f"seq 101 103; {latch.command}; seq 104 106")
    logs = box.popen(CTL, "logs", "-f", ref)
    events = box.popen(CTL, "events", "-f", "--json", "--since", "0", "--progress")
    seen, followed = "", [events.stdout.readline()]
    while not seen.endswith("103\n"):
        seen += logs.stdout.readline()
    box.kill()
    latch.open()
    seen += logs.stdout.read()
    assert logs.wait(PATIENCE) == 0
    assert seen == box.ctl("logs", ref).stdout
    assert seen.endswith("101\n102\n103\n104\n105\n106\n")

    history = box.ctl("events", "--json", "--progress").stdout.splitlines(keepends=True)
    followed += [events.stdout.readline() for _ in history[1:]]
    assert followed == history


def losing_a_reply(box, method, *words, meanwhile=None, code=0):
    """Runs a command through a relay that hangs up in place of the first reply to `method`, and returns its output."""
    with socket.socket(socket.AF_UNIX) as proxy, box.rpc() as daemon:
        proxy.bind(str(box.root / "proxy.sock"))
        proxy.listen()
        proxy.settimeout(PATIENCE)
        command = box.popen(CTL, *words, env={"SUBAGENT_SOCKET": proxy.getsockname()})
        for lost in (method, None) if code == 0 else (method,):
            with proxy.accept()[0] as client, client.makefile("rb") as requests:
                for request in requests:
                    daemon.write(request)
                    reply = daemon.read()
                    if json.loads(request)["method"] == lost:
                        break
                    client.sendall(json.dumps(reply).encode() + b"\n")
                if lost and meanwhile:
                    meanwhile()
        os.unlink(proxy.getsockname())
    printed, complaint = command.communicate(timeout=PATIENCE)
    assert command.returncode == code, complaint
    return complaint if code else printed


def test_a_spawn_whose_reply_is_lost_happens_once(box):
    printed = losing_a_reply(box, "agent.spawn", "spawn", "general", "--harness", "shell", "true")
    assert box.ctl("list", "-q").stdout == printed


@pytest.mark.parametrize("command", ["interrupt", "stop"])
def test_a_repeated_ending_spares_the_next_prompt(box, standin, command):
    first, second = box.latch(), box.latch()
    ref, other = (standin.spawn(f"$ {first.command}") for _ in range(2))
    first.reached(2)

    def go_on():
        box.send(ref, f"$ {second.command}; echo spared")
        second.reached()

    losing_a_reply(box, f"agent.{command}", command, ref, other, meanwhile=go_on)
    second.open()
    assert box.wait(ref) == "spared"
    for agent in (ref, other):
        box.wait(agent, "--prompt", "1", code=4)


def test_a_repeated_resume_adds_one_prompt(box, standin):
    latch = box.latch()
    ref = standin.spawn(f"$ {latch.command}")
    latch.reached()
    box.ctl("stop", ref)

    def fail_again():
        box.wait(ref)
        box.send(ref, "$ false", "--wait", code=1)

    printed = losing_a_reply(box, "agent.resume", "resume", "--json", ref, meanwhile=fail_again)
    assert json.loads(printed)[0]["prompt"] == 2
    assert box.status(ref)["prompt"] == 3


def test_stop_outlasts_a_daemon_that_dies_while_it_waits(box):
    asked = box.latch()
    ref = box.spawn(f"trap '{asked.command}' TERM; echo ready >ready; sleep 600 & wait")
    until((box.work / "ready").exists)
    stopping = box.popen(CTL, "stop", ref)
    asked.reached()
    box.restart()
    assert stopping.wait(PATIENCE) == 0
    assert not box.status(ref)["open"]


def test_a_removal_whose_reply_is_lost_succeeds(box):
    losing_a_reply(box, "agent.remove", "rm", "--force", box.spawn("true"))
    losing_a_reply(box, "job.remove", "rm", "--force", box.ctl("run", "true").stdout.strip())
    losing_a_reply(box, "daemon.gc", "gc")
    assert box.json("list", "--all") == []


def test_an_answer_whose_reply_is_lost_is_not_repeated(box):
    complaint = losing_a_reply(box, "agent.answer", "answer", box.spawn("true"), "allow", code=7)
    assert "check whether this took effect" in complaint


def test_a_script_can_choose_the_key(box):
    ref = box.spawn("true", "--key", "nightly")
    assert box.spawn("true", "--key", "nightly") == ref
    assert [box.send(ref, "true", "--key", key) for key in ("a", "a", "b")] == ["2", "2", "3"]


def test_a_daemon_on_another_socket_has_a_tmux_of_its_own(box):
    latch = box.latch()
    ref = box.spawn(f"{latch.command}; echo kept")
    latch.reached()
    private = {"SUBAGENT_SOCKET": box.root / "private.sock", "XDG_STATE_HOME": box.root / "private"}
    box.wait(box.spawn("true", env=private), env=private)
    box.ctl("shutdown", "--all", env=private)
    latch.open()
    assert box.wait(ref) == "kept"


def test_only_a_daemon_that_is_starting_or_ending_is_waited_for(box):
    other = {"SUBAGENT_SOCKET": box.root / "other.sock"}
    assert f"reach it with SUBAGENT_SOCKET={box.socket}" in box.ctl("list", env=other, code=2).stderr
    box.socket.unlink()
    assert f"end its process, {box.daemon.pid}" in box.ctl("list", code=2).stderr
    box.kill(signal.SIGTERM)

    with (box.state_dir / "daemon.lock").open("r+") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX, 1)
        assert "starting or ending" in box.run("subagentd", code=75).stderr
        listing = box.popen(CTL, "list")
        until(lambda: processes.descendants(listing.pid), "it to try a daemon")
    assert listing.wait(PATIENCE) == 0
