"""Command Code: the real program up to its login, and what is particular to its harness on the stand-in."""

import os

import pytest

from support.model import Reply, Tool

pytestmark = pytest.mark.programs("cmd")


def test_real_program_blocks_on_its_login_with_nothing_typed(box, model, program):
    box.env.pop("COMMAND_CODE_API_KEY", None)
    box.configure(harnesses={"cmd": {"command": [str(program.real)]}})
    flags = ("--provider", "scripted", "--model", "other", "--permissions", "edit", "--trust")
    agent = program.spawn("Hello, quince.", *flags)
    box.wait(agent, code=3)
    status = box.status(agent)
    assert status["request"]["kind"] == "login"
    assert "Sign in to Command Code" in status["message"]

    box.send(agent, "Are you there?")
    box.wait(agent, "--through-blocked", "--timeout", "1s", code=124)
    assert "takes keys" in box.ctl("answer", agent, "allow", code=1).stderr
    # The placeholder shows only while the field is empty.
    assert "API Key: Paste your API key..." in box.screen(agent)
    assert model.requests == []
    assert not (box.home / ".commandcode/auth.json").exists()


def test_read_only_holds_against_allow_rules(box, model, program):
    program.configure([box.work], permissions={"allow": ["shell_command", "write_file"]})
    tag = model.script(
        Reply(tools=[program.write(box.work / "written", "text\n")]),
        Reply(tools=[Tool("shell_command", {"command": "find", "args": ["README", "-delete"]})]),
        Reply(tools=[Tool("agent", {"description": "Write", "prompt": "Write a file."})]),
        Reply(tools=[Tool("shell_command", {"command": "cat", "args": ["README"]})]),
        "I could only look.",
    )
    assert box.wait(program.spawn(f"Change things. {tag}", "--permissions", "read-only")) == "I could only look."
    assert box.git("status", "--porcelain") == ""
    results = model.asked(tag)[-1].texts("tool")
    assert "may not use agent" in results[2]
    assert "A project." in results[3]


def test_the_same_request_twice(box, model, program):
    step = Reply(tools=[program.shell("echo again >>count")])
    agent = program.spawn(f"Count. {model.script(step, step, 'Twice.')}", "--permissions", "ask")
    box.wait(agent, code=3)
    first = box.status(agent)["request"]
    assert first["kind"] == "permission"
    assert "takes no reason" in box.ctl("answer", agent, "Not like that.", code=1).stderr
    box.ctl("answer", agent, "allow")
    box.until_status(agent, request=lambda request: request and request["id"] != first["id"])
    box.ctl("answer", agent, "allow")
    assert box.wait(agent, "--through-blocked") == "Twice."
    assert (box.work / "count").read_text() == "again\nagain\n"


def test_config_dir_keeps_gits_identity_and_the_login(box, model, program):
    login = box.write(box.home / ".commandcode/auth.json", {})
    program.choose_other_model(box.home / "overlay")
    command = 'git commit --allow-empty -m Mine && echo "$HOME" >home && readlink ~/.commandcode/auth.json >login'
    tag = model.script(Reply(tools=[program.shell(command)]), "Committed.")
    agent = program.spawn(f"Commit. {tag}", "--permissions", "bypass", "--config-dir", box.home / "overlay")
    assert box.wait(agent) == "Committed."
    assert (box.work / "home").read_text().startswith(str(box.state_dir))
    assert box.git("log", "-1", "--format=%s %ae") == "Mine test@example.com"
    assert os.path.samefile((box.work / "login").read_text().strip(), login)
