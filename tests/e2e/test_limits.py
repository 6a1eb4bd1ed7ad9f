"""Ending a prompt early, and agents that need a person."""

import json

import pytest

from support import until

ASK = "subagentctl signal blocked 'Delete it?'; read -r reply"


def test_the_turn_limit_warns_stops_and_cancels_the_queue(box, standin):
    first, last = box.latch(), box.latch()
    turn = "subagentctl signal turn"
    agent = standin.spawn(
        f"$ for i in 1 2 3 4; do {turn}; done; {first.command}; {turn}; {last.command}", "--max-turns", "5"
    )
    box.send(agent, "never sent")
    first.reached()
    assert box.until_status(agent, turns=4)["state"] == "working"
    events = map(json.loads, box.ctl("events", "--json", "--since", "0").stdout.splitlines())
    assert [event["agent"]["turns"] for event in events if event["type"] == "agent.turns"] == [4]
    first.open()
    assert "cancelled" in box.ctl("wait", agent, code=1).stderr
    assert box.status(agent)["reason"] == "max_turns"
    assert standin.typed(agent).count("\x03") == 1
    assert len(standin.prompts(agent)) == 1


def test_limits_count_for_each_prompt(box, standin):
    twice = "$ subagentctl signal turn; subagentctl signal turn; echo ok"
    agent = standin.spawn(twice, "--max-turns", "3")
    assert box.send(agent, twice, "--wait") == "ok"
    assert box.status(agent)["turns"] == 4


def test_the_time_limit_keeps_the_output_so_far(box):
    agent = box.spawn("echo so far; trap '' INT; sleep 600", "--timeout", "300ms")
    assert box.wait(agent, code=1) == "so far"
    assert (box.status(agent)["reason"], box.status(agent)["open"]) == ("timeout", False)


def test_time_spent_blocked_does_not_count(box, standin):
    agent = standin.spawn(f"$ {ASK}; echo $reply", "--timeout", "3s")
    box.wait(agent, code=3)
    box.ctl("wait", "--through-blocked", "--timeout", "3200ms", agent, code=124)
    box.ctl("answer", agent, "yes please")
    assert box.wait(agent) == "yes please"


def test_a_stall_is_shown_and_ends_nothing(box, standin):
    box.configure(stalled_after="200ms")
    latch = box.latch()
    agent = standin.spawn(f"$ {latch.command}; echo woke")
    assert box.until_status(agent, reason="stalled")["state"] == "working"
    latch.open()
    assert box.wait(agent) == "woke"
    assert box.status(agent)["reason"] is None


@pytest.mark.parametrize("resumable", [True, False])
def test_send_interrupt_replaces_the_prompt_and_its_queue(box, standin, resumable):
    if not resumable:
        standin.configure(resume_command=None)
    latch = box.latch()
    agent = standin.spawn(f"$ {latch.command}")
    box.send(agent, "superseded")
    latch.reached()
    assert box.send(agent, "instead", "--interrupt", "--wait") == "echo: instead"
    for number in "12":
        box.wait(agent, "--prompt", number, code=4)
    assert standin.prompts(agent)[1:] == ["instead"]


def test_stop_keys_come_from_the_role_then_the_configuration_and_spare_an_idle_agent(box, standin):
    box.configure(harnesses={"standin": {"stop_keys": ["c", "Enter"]}})
    box.role("keyed", stop_keys=["r", "Enter"])
    for role, key in (("general", "c"), ("keyed", "r")):
        agent = standin.spawn("$ subagentctl signal turn; read -r key", role=role)
        box.until_status(agent, turns=1)
        box.ctl("interrupt", agent)
        box.ctl("interrupt", agent)
        box.wait(agent, code=4)
        assert standin.typed(agent).endswith(f"\r{key}\r")


def test_an_answer_is_bound_to_its_request(box, standin):
    agent = standin.spawn(f"$ {ASK}; one=$reply; {ASK}; echo $one $reply")
    first = box.until_status(agent, state="blocked")["request"]
    assert first["text"] == "Delete it?"
    box.restart()
    box.ctl("answer", "--request", first["id"], agent, "allow")
    box.until_status(agent, request=lambda request: request and request["id"] != first["id"])
    assert "no longer pending" in box.ctl("answer", "--request", first["id"], agent, "allow", code=1).stderr
    box.ctl("answer", agent, "--keys", "n", "Enter")
    assert box.wait(agent) == "allow n"
    assert "not asking" in box.ctl("answer", agent, "allow", code=1).stderr


def test_on_blocked(box, standin):
    denied, failed = (standin.spawn(f"$ {ASK}; echo $reply", "--on-blocked", policy) for policy in ("deny", "fail"))
    assert box.wait(denied) == "deny"
    assert "Delete it?" in box.ctl("wait", failed, code=1).stderr
    assert box.status(failed)["reason"] == "blocked"


def test_a_prompt_that_a_person_types_is_numbered(box, standin):
    agent = standin.spawn("ours")
    box.wait(agent)
    box.tmux("send-keys", "-t", box.pane(agent), "theirs", "Enter")
    until(lambda: box.status(agent)["prompt"] == 2)
    assert box.wait(agent) == "echo: theirs"
    assert box.send(agent, "ours again") == "3"
    assert [box.wait(agent, "--prompt", number) for number in "13"] == ["echo: ours", "echo: ours again"]
