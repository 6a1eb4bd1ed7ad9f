"""What the end of a program means: restart policies, and closing after `linger`."""

import os
import signal

import pytest

from support import processes, until


def test_an_answer_on_the_screen_is_not_the_end(box, standin):
    latch = box.latch()
    agent = standin.spawn("first")
    box.wait(agent)
    box.send(agent, f"$ echo '⠋ Pondering' >/dev/tty; {latch.command}; echo second")
    latch.reached()
    # Longer than it takes a still screen to count as a dialog at start-up.
    box.ctl("wait", "--timeout", "6s", agent, code=124)
    assert "echo: first" in box.screen(agent)
    assert box.status(agent)["state"] == "working"
    assert box.ctl("result", agent, code=None).stdout == ""


def test_a_crash_after_printing_an_answer_is_not_done(box, standin):
    agent = standin.spawn("$ echo 'The answer is 42' >/dev/tty; kill -SEGV $PPID; sleep 60", "--restart", "temporary")
    box.wait(agent, code=1)
    status = box.status(agent)
    assert (status["reason"], status["restarts"], status["open"]) == ("crashed", 0, False)
    assert "SIGSEGV" in status["message"]
    assert "The answer is 42" in status["message"]
    assert "The answer is 42" in box.screen(agent)


@pytest.mark.parametrize("victim", ["program", "runner"])
def test_a_crash_resumes_the_conversation_without_repeating_the_prompt(box, standin, victim):
    latch = box.latch()
    agent = standin.spawn(f"$ {latch.command}")
    latch.reached()
    pid = box.status(agent)["pid"]
    stray = processes.descendants(pid)
    os.kill(pid if victim == "program" else int(processes.status(pid)["PPid"]), signal.SIGKILL)
    assert "continue" in box.wait(agent)
    assert [launch["resumed"] for launch in standin.launches(agent)] == [False, True]
    assert [latch.command in prompt for prompt in standin.prompts(agent)] == [True, False]
    assert (box.status(agent)["restarts"], box.status(agent)["prompt"]) == (1, 1)
    until(lambda: not any(map(processes.alive, stray)), "what the dead program had started to end")


def test_three_restarts_fail_the_agent_even_across_daemons(box):
    box.script("crasher", "subagentctl signal ready; read -r _; subagentctl signal accepted; echo oops; exit 3")
    box.manifest("crasher", command=["crasher"], resume_command=["crasher"], prompt="literal")
    agent = box.spawn("work", harness="crasher")
    box.until_status(agent, restarts=lambda count: count >= 2)
    box.restart()
    box.wait(agent, code=1)
    status = box.status(agent)
    assert (status["reason"], status["restarts"]) == ("crashed", 3)
    assert "oops" in status["message"]


@pytest.mark.parametrize(
    ("policy", "code", "state", "restarts"),
    [
        ("permanent", 0, "done", 1),
        ("transient", 0, "stopped", 0),
        ("transient", 1, "done", 1),
        ("temporary", 1, "failed", 0),
    ],
)
def test_policies(box, policy, code, state, restarts):
    then = f'[ "$1" ] || exit {code}; echo ok | subagentctl signal done; read -r _'
    box.script("quitter", f"subagentctl signal ready; read -r _; subagentctl signal accepted; {then}")
    box.manifest("quitter", command=["quitter"], resume_command=["quitter", "again"], prompt="literal")
    agent = box.spawn("work", "--restart", policy, harness="quitter")
    box.wait(agent, code=None)
    assert (box.status(agent)["state"], box.status(agent)["restarts"]) == (state, restarts)


def test_a_usage_limit_is_shown_and_not_retried(box):
    complain = "echo 'Usage limit reached. Resets at 5pm'; exit 1"
    box.script("limited", f"subagentctl signal ready; read -r _; subagentctl signal accepted; {complain}")
    box.manifest("limited", command=["limited"], resume_command=["limited"], prompt="literal")
    agent = box.spawn("work", "--restart", "permanent", harness="limited")
    assert "Resets at 5pm" in box.ctl("wait", agent, code=1).stderr
    assert (box.status(agent)["reason"], box.status(agent)["restarts"]) == ("quota", 0)


def test_a_harness_that_cannot_resume_is_not_restarted(box, standin):
    standin.configure(resume_command=None)
    agent = standin.spawn("$ kill -KILL $PPID; sleep 60")
    box.wait(agent, code=1)
    assert len(standin.launches(agent)) == 1
    assert "resume_command" in box.ctl("send", agent, "more", code=1).stderr


def test_a_window_closed_by_a_person_is_not_a_crash(box, standin):
    latch = box.latch()
    agent = standin.spawn(f"$ {latch.command}", "--restart", "permanent")
    latch.reached()
    box.tmux("kill-pane", "-t", box.pane(agent))
    box.wait(agent, code=4)
    assert (box.status(agent)["reason"], len(standin.launches(agent))) == ("closed", 1)


def test_a_late_signal_ends_nothing_else(box, standin):
    standin.configure("--deaf", 1)
    agent = standin.spawn("one")
    box.wait(agent)
    env = standin.launches(agent)[0]["environment"]
    box.send(agent, "two")
    box.ctl("signal", "done", input="repeated", env=env)
    assert box.wait(agent) == "echo: two"

    box.ctl("stop", agent)
    latch = box.latch()
    box.send(agent, f"$ {latch.command}; echo three")
    latch.reached()
    box.ctl("signal", "done", input="from the launch before", env=env)
    latch.open()
    assert box.wait(agent) == "three"


def test_linger_closes_and_send_reopens(box, standin):
    box.configure(linger="100ms")
    agent = standin.spawn("one")
    box.wait(agent)
    assert box.until_status(agent, open=False)["state"] == "done"
    assert not processes.alive(standin.launches(agent)[0]["pid"])
    assert box.send(agent, "two", "--wait") == "echo: two"
    assert [launch["resumed"] for launch in standin.launches(agent)] == [False, True]


def test_linger_spares_a_window_that_someone_is_watching(box, standin):
    box.configure(linger="0")
    latch = box.latch()
    watched, other = (standin.spawn(f"$ {latch.command}") for _ in range(2))
    latch.reached(2)
    master, terminal = os.openpty()
    viewer = box.popen("subagentctl", "attach", watched, stdin=terminal, stdout=terminal, start_new_session=True)
    until(lambda: "_view" in box.tmux("list-clients", "-F", "#{client_session}"))
    latch.open()
    box.wait(watched)
    box.until_status(other, open=False)
    assert box.status(watched)["open"]
    viewer.terminate()
    box.until_status(watched, open=False)
    os.close(master)
    os.close(terminal)
