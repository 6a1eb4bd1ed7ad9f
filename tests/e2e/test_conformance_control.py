"""Supervision of the real programs, in a window and without one: requests, interrupts, limits, deaths and trust."""

import contextlib
import os
import pty
import signal

import pytest

from support import processes, programs, until
from support.model import Gate, Reply

pytestmark = pytest.mark.programs(*programs.having("approval"))
both_backends = pytest.mark.backends("tmux", "spawn")
with_trust = pytest.mark.programs(*programs.having("trust_question"))


def until_shown(box, agent, text):
    until(lambda: text in box.screen(agent), f"{text!r} on the screen")


def insist(press, has_worked, pause=2):
    """Presses a key again and again, as a person would, until it has worked."""

    def attempt():
        press()
        with contextlib.suppress(TimeoutError):
            return until(has_worked, timeout=pause)

    until(attempt, "the key to work")


@both_backends
def test_requests_are_allowed_and_denied(box, model, program, backend):
    tag = model.script(
        Reply(tools=[program.asking_shell("touch allowed")]),
        Reply(tools=[program.asking_shell("touch denied")]),
        "One of two.",
    )
    agent = program.spawn(f"Make files. {tag}", "--permissions", "ask", "--backend", backend)
    box.wait(agent, code=3)
    assert "touch allowed" in box.status(agent)["message"]
    assert not (box.work / "allowed").exists()

    box.restart()
    box.ctl("answer", agent, "allow")
    box.until_status(agent, state="blocked", message=lambda text: "touch denied" in (text or ""))
    box.ctl("answer", agent, "deny")
    if program.denial_stops:
        box.wait(agent, code=4)
    else:
        assert box.wait(agent) == "One of two."
    assert box.git("status", "--porcelain") == "?? allowed"


def test_a_person_in_the_window(box, model, program):
    gate, latch = Gate(), box.latch()
    first = model.script(Reply(tools=[program.asking_shell(f"touch allowed; {latch.command}")]), "Made it.")
    typed, slow = model.script("Hello, person."), model.script(Reply("So far", midway=gate))
    agent = program.spawn(f"Make a file. {first}", "--permissions", "ask")
    box.wait(agent, code=3)
    pane = box.pane(agent)

    ours, theirs = pty.openpty()
    box.popen("subagentctl", "attach", agent, stdin=theirs, stdout=theirs, start_new_session=True)
    os.set_blocking(ours, False)
    question, key = program.approval
    until_shown(box, agent, question)
    assert box.status(agent)["state"] == "blocked"

    # A program may ignore keys until its dialog has been up for a moment.
    insist(lambda: box.tmux("send-keys", "-t", pane, key), lambda: question not in box.screen(agent))
    latch.reached()
    box.until_status(agent, state="working")
    latch.open()
    assert box.wait(agent, "--through-blocked") == "Made it."
    assert (box.work / "allowed").exists()
    os.close(ours)
    os.close(theirs)

    def submit(text):
        box.tmux("set-buffer", text, ";", "paste-buffer", "-dp", "-t", pane)
        until_shown(box, agent, text)
        latest = box.status(agent)["prompt"]
        # An Enter right after a paste may count as a line break.
        insist(lambda: box.tmux("send-keys", "-t", pane, "Enter"), lambda: box.status(agent)["prompt"] > latest)

    submit(f"Hello. {typed}")
    box.until_status(agent, prompt=2)
    assert box.wait(agent) == "Hello, person."

    submit(f"Go on. {slow}")
    gate.reached()
    box.until_status(agent, prompt=3, state="working")
    # Hermes loses a Ctrl-C that comes while it prints.
    insist(lambda: program.interrupt(agent), lambda: box.status(agent)["state"] != "working", pause=5)
    box.wait(agent, code=4)
    assert "Hello. (script" in box.ctl("logs", agent).stdout


@both_backends
def test_interrupt_and_turn_limit_leave_the_conversation_usable(box, model, program, backend):
    gate = Gate()
    slow = model.script(Reply("So far", midway=gate))
    agent = program.spawn(f"Think. {slow}", "--max-turns", "2", "--permissions", "bypass", "--backend", backend)
    gate.reached()
    box.until_status(agent, state="working")
    box.ctl("interrupt", agent)
    box.wait(agent, code=4)

    endless = model.script(
        Reply("Step 1.", [program.shell("true")]), Reply("Step 2.", [program.shell(box.latch().command)])
    )
    box.send(agent, f"Loop. {endless}")
    box.wait(agent, code=1)
    assert box.status(agent)["reason"] == "max_turns"
    assert box.ctl("result", agent, code=1).stdout.strip() == "Step 2."

    last = model.script(Reply(tools=[program.shell("true")]), "Just in time.")
    box.send(agent, f"Finish. {last}")
    assert box.wait(agent) == "Just in time."
    assert (slow in model.asked(last)[0].text) == program.keeps_cancelled_prompts


@both_backends
def test_conversation_outlives_daemon_and_program(box, model, program, backend):
    box.configure(linger="1s")
    box.role("tester", "You are the tester of the quince module.")
    gates = Gate(), Gate()
    first = model.script(Reply("The first answer.", midway=gates[0]))
    agent = program.spawn(f"/review {first}", "--backend", backend, role="tester")
    gates[0].reached()
    box.kill()
    gates[0].open()
    box.start()
    assert box.wait(agent) == "The first answer."
    assert f"/review {first}" in "".join(model.requests[0].texts("user"))
    box.until_status(agent, open=False)

    # A later conversation in the same directory must not be the one that is resumed.
    assert box.wait(program.spawn(f"Other. {model.script('Another answer.')}", "--backend", backend))

    second = model.script(Reply("Cut short", midway=gates[1]), "Cut short")
    box.send(agent, f"More. {second}")
    gates[1].reached()
    pid = box.until_status(agent, state="working", pid=bool)["pid"]
    for member in [pid, *processes.descendants(pid)]:
        os.kill(member, signal.SIGKILL)
    gates[1].open()
    assert box.wait(agent) == "Cut short"
    assert box.status(agent)["restarts"] == 1
    history = model.requests[-1].text
    for once in ("You are the tester of the quince module.", first, "The first answer.", second):
        assert history.count(once) == 1
    assert "Another answer." not in history


@pytest.mark.backends("spawn")
def test_headless_errors_and_follow_ups(box, model, program, backend):
    agent = program.spawn(f"Try. {model.script(Reply('That key is revoked.', status=401))}", "--backend", backend)
    box.wait(agent, code=1)
    status = box.status(agent)
    assert (status["reason"], status["restarts"]) == ("auth", 0)
    assert "That key is revoked." in status["message"]

    tag = model.script(Reply("It works now.", input_tokens=5000))
    prompt = f"!touch ran {tag}\n\t@README é \\"
    box.send(agent, prompt)
    assert box.wait(agent) == "It works now."
    assert prompt in model.asked(tag)[0].texts("user")
    assert (box.status(agent)["turns"], box.status(agent)["context_tokens"]) == (1, 5040)


@with_trust
def test_trust_is_for_one_agent_and_not_saved(box, model, program):
    program.distrust()
    settings = {name: (box.home / name).read_bytes() for name in program.settings_files}
    assert box.wait(program.spawn(f"Hello. {model.script('Trusted.')}", "--trust")) == "Trusted."
    assert {name: (box.home / name).read_bytes() for name in settings} == settings


@with_trust
def test_worktree_has_its_repositorys_trust_and_can_commit(box, model, program):
    program.distrust()
    box.git("add", "-A")
    box.git("commit", "--allow-empty", "-m", "Add the settings")
    untrusted = program.spawn("Hello.", "--worktree")
    box.wait(untrusted, code=3)
    assert program.trust_question in box.status(untrusted)["message"].lower()
    box.ctl("stop", untrusted)

    program.configure(trusted=[box.work])
    tag = model.script(Reply(tools=[program.shell("touch new && git add new && git commit -m Mine")]), "Committed.")
    agent = program.spawn(f"Commit. {tag}", "--worktree", *program.committing)
    assert box.wait(agent) == "Committed."
    assert box.git("log", "-1", "--format=%s", box.status(agent)["branch"]) == "Mine"
