"""The daemon, tmux or the machine dies; agents and results do not."""

import contextlib
import os
import random
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import BUILD, processes, until
from support.kills import storm
from support.standin import install_light


def tmux_server(box):
    return int(box.tmux("display", "-p", "#{pid}"))


def reboot(box):
    """Every process dies at once, and the runtime directory goes."""
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in box.pids():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
    box.daemon.wait()
    until(lambda: not box.pids())
    shutil.rmtree(box.runtime_dir)
    box.start()


def test_random_kills_lose_and_repeat_nothing(box):
    tally = storm(box, kills=40, seed=7)
    assert tally.sent
    assert tally.unknown == 0


def test_a_new_daemon_adopts_the_living_and_collects_the_rest(box, standin):
    box.configure(max_agents=3)
    early, late = box.latch(), box.latch()
    ends = box.spawn(f"{early.command}; echo ended meanwhile")
    fails = box.spawn(f"{early.command}; echo broke; exit 9")
    lives = standin.spawn(f"$ {late.command}; echo lived")
    queued = box.spawn("echo from the queue")
    assert box.send(lives, "follow-up") == "2"
    early.reached(2)
    late.reached()
    pids = [box.until_status(agent, pid=bool)["pid"] for agent in (ends, fails, lives)]
    assert box.status(queued)["state"] == "queued"

    box.kill()
    early.open()
    until(lambda: not any(map(processes.alive, pids[:2])))
    box.start()
    assert box.wait(ends) == "ended meanwhile"
    assert "status 9" in box.ctl("wait", fails, code=1).stderr
    assert box.wait(queued) == "from the queue"
    assert (box.status(lives)["state"], box.status(lives)["pid"]) == ("working", pids[2])
    late.open()
    assert box.wait(lives) == "echo: follow-up"
    assert box.wait(lives, "--prompt", "1") == "lived"


def test_a_time_limit_outlives_the_daemon(box):
    latch = box.latch()
    agent = box.spawn(latch.command, "--timeout", "1500ms")
    latch.reached()
    box.restart()
    box.wait(agent, code=1)
    assert box.status(agent)["reason"] == "timeout"


def test_twenty_clients_after_a_kill_start_one_daemon(box):
    agent = box.spawn("echo kept")
    box.wait(agent)
    box.kill()
    assert box.socket.exists()
    clients = [box.popen(BUILD / "bin/subagentctl", "result", agent) for _ in range(20)]
    assert [client.communicate() for client in clients] == [("kept\n", "")] * 20

    def daemons():
        return [pid for pid in box.pids() if processes.status(pid).get("Name") == "subagentd" and processes.alive(pid)]

    until(lambda: len(daemons()) == 1)
    assert (box.state_dir / "daemon.log").read_text().count("is listening") == 1


def test_a_daemon_that_an_agent_started_outlives_that_agent(box):
    first, second = box.latch(), box.latch()
    agent = box.spawn(f"{first.command}; subagentctl spawn --harness shell --backend spawn general '{second.command}'")
    first.reached()
    box.kill()
    first.open()
    second.reached()
    with box.rpc() as client:
        child = client.call("agent.wait", ref=agent)["text"].strip()
        second.open()
        assert client.call("agent.wait", ref=child)["state"] == "done"


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_dead_tmux_server_loses_agents_until_they_are_resumed(box, standin, number):
    latch = box.latch()
    idle = standin.spawn("hello")
    box.wait(idle)
    agent = standin.spawn(f"$ {latch.command}")
    latch.reached()
    os.kill(tmux_server(box), number)

    box.wait(agent, code=5)
    assert box.until_status(idle, open=False)["state"] == "done"
    assert len(standin.launches(agent)) == 1
    box.ctl("resume", agent)
    assert "continue" in box.wait(agent)
    assert [launch["resumed"] for launch in standin.launches(agent)] == [False, True]
    assert box.status(agent)["prompt"] == 1


@pytest.mark.parametrize("ending", ["kill-server", "kill-pane"])
def test_the_command_that_starts_a_daemon_finds_out_first_what_ended_meanwhile(box, standin, ending):
    latch = box.latch()
    agent = standin.spawn("hello")
    box.wait(agent)

    def end_unseen():
        pane, server = box.pane(agent), tmux_server(box)
        runner = int(processes.status(box.status(agent)["pid"])["PPid"])
        box.ctl("shutdown")
        box.tmux(ending, *(["-t", pane] if ending == "kill-pane" else []))
        until(lambda: not processes.alive(runner) and (ending == "kill-pane" or not os.path.exists(f"/proc/{server}")))

    end_unseen()
    assert box.send(agent, "again", "--wait") == "echo: again"
    if ending == "kill-server":
        box.send(agent, f"$ {latch.command}")
        latch.reached()
        end_unseen()
        box.ctl("resume", "--lost")
        assert "continue" in box.wait(agent)


def test_an_agent_whose_tmux_has_lost_its_socket_is_reopened_for_the_next_prompt(box, standin):
    agent = standin.spawn("hello")
    box.wait(agent)
    server = tmux_server(box)
    box.ctl("shutdown")
    shutil.rmtree(box.runtime_dir)
    try:
        assert box.send(agent, "again", "--wait") == "echo: again"
        assert [launch["resumed"] for launch in standin.launches(agent)] == [False, True]
    finally:
        os.kill(server, signal.SIGTERM)


@pytest.mark.parametrize("kind", ["light", "shell"])
def test_commands_in_any_order_mix_up_no_answer_and_leak_nothing(box, kind):
    box.configure(max_agents=2, linger="100ms")
    harness = install_light(box) if kind == "light" else kind
    agents = [box.spawn("true", harness=harness) for _ in range(3)]
    commands = [["send"]] * 6 + [
        ["send", "--interrupt"],
        ["interrupt"],
        ["stop"],
        ["stop", "--signal", "KILL"],
        ["resume"],
    ]

    def user(seed):
        chance, sent = random.Random(seed), []
        for step in range(25):
            agent, command, word = chance.choice(agents), chance.choice(commands), f"{seed}-{step}"
            if command[0] == "send":
                sent.append((agent, box.send(agent, f"sleep 0.0{step % 4}; echo {word}", *command[1:]), word))
            else:
                box.ctl(*command, agent, code=None)
            box.wait(agent, "--timeout", f"{chance.randrange(40)}ms", code=None)
        return sent

    with ThreadPoolExecutor(3) as pool:
        sent = [each for batch in pool.map(user, range(3)) for each in batch]
    for agent, number, word in sent:
        outcome = box.ctl("wait", "--prompt", number, agent, code=None)
        assert outcome.returncode == 4 or (outcome.returncode, outcome.stdout.strip()) == (0, word)
    # Those that `resume` added, too.
    with box.rpc() as client:
        for agent in agents:
            for number in range(1, client.call("agent.wait", ref=agent)["prompt"] + 1):
                outcome = client.call("agent.result", ref=agent, prompt=number)
                assert outcome["state"] in ("done", "stopped"), outcome

    box.ctl("rm", "--force", *agents)
    until(lambda: "runner" not in box.tmux("list-panes", "-a", "-F", "#{pane_start_command}"), "the windows to close")
    assert {path.name for path in box.runtime_dir.iterdir()} == {"control.sock", "tmux.sock"}
    latch = box.latch()
    for _ in range(2):
        box.spawn(latch.command)
    latch.reached(2)


def test_after_a_reboot_nothing_starts_until_it_is_resumed(box, standin):
    box.configure(max_agents=1)
    finished = standin.spawn("hello")
    box.wait(finished)
    latch = box.latch()
    working = standin.spawn(f"$ {latch.command}", "-e", "ERA=before")
    box.send(working, "behind it")
    queued = box.spawn("echo $ERA")
    dependent = box.spawn("echo last", "--after", queued)
    latch.reached()
    reboot(box)

    for agent in (working, queued, dependent):
        box.wait(agent, code=5)
    assert box.wait(finished) == "echo: hello"
    assert box.pids() == [box.daemon.pid]

    box.ctl("resume", "--lost", env={"ERA": "after"})
    assert box.wait(working) == "echo: behind it"
    assert "continue" in box.wait(working, "--prompt", "1")
    assert standin.launches(working)[-1]["environment"]["ERA"] == "after"
    assert (box.wait(queued), box.wait(dependent)) == ("after", "last")
    assert box.send(finished, "again", "--wait") == "echo: again"


def test_a_stopped_tmux_server_kills_nobody(box, standin):
    latch = box.latch()
    agent = standin.spawn(f"$ {latch.command}; echo fine")
    latch.reached()
    server = tmux_server(box)
    os.kill(server, signal.SIGSTOP)
    try:
        late = box.spawn("echo late")
        box.ctl("wait", "--any", "--timeout", "5s", agent, late, code=124)
        assert [row["state"] for row in box.json("list")] == ["working", "starting"]
    finally:
        os.kill(server, signal.SIGCONT)
    latch.open()
    assert (box.wait(agent), box.wait(late)) == ("fine", "late")


def test_a_person_who_detaches_the_control_client_harms_nothing(box, standin):
    agent = standin.spawn("one")
    box.wait(agent)
    box.tmux("kill-session", "-t", "_subagentd")
    assert box.send(agent, "two", "--wait") == "echo: two"
    assert len(standin.launches(agent)) == 1
