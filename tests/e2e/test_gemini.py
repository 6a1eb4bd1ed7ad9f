"""What is particular to Gemini CLI."""

import json

import pytest

from support import until
from support.model import Gate, Reply

pytestmark = pytest.mark.programs("gemini")


def test_users_hooks_run_and_can_overrule_the_end(box, model, program):
    retry = model.script("The better answer.")
    judge = box.script("judge", f"[ -e judged ] && exit 0; touch judged; echo 'Again. {retry}' >&2; exit 2")
    veto = box.script("veto", "grep -q forbidden || exit 0; echo No. >&2; exit 2")
    path = box.home / ".gemini/settings.json"
    hooks = {"AfterAgent": judge, "BeforeAgent": veto}
    settings = json.loads(path.read_text()) | {
        "hooks": {event: [{"hooks": [{"type": "command", "command": str(each)}]}] for event, each in hooks.items()}
    }
    box.write(path, "\ufeff// Comments are allowed here.\r\n" + json.dumps(settings))

    agent = program.spawn(f"Try. {model.script('The first answer.')}")
    assert box.wait(agent) == "The better answer."
    box.send(agent, "Something forbidden.")
    box.wait(agent, code=1)
    assert box.status(agent)["reason"] == "refused"

    tag = model.script("It is text.")
    box.send(agent, f"/clear {tag}")
    assert box.wait(agent) == "It is text."
    assert f"\\/clear {tag}" in model.asked(tag)[0].texts("user")


def test_resume_repeats_a_prompt_that_was_rewound(box, model, program):
    box.role("tester", "You are the tester of the quince module.")
    gate = Gate()
    tag = model.script(Reply("The answer.", midway=gate))
    agent = program.spawn(f"Think. {tag}", role="tester")
    gate.reached()
    box.until_status(agent, state="working")
    box.ctl("interrupt", agent)
    box.wait(agent, code=4)
    gate.open()
    (session,) = box.state_dir.glob("agents/*/home/.gemini/tmp/*/chats/*.jsonl")
    until(lambda: "$rewindTo" in session.read_text(), "the rewind")
    box.ctl("resume", agent)
    assert box.wait(agent) == "The answer."
    assert model.requests[-1].text.count(tag) == 1
    assert model.requests[-1].text.count("You are the tester of the quince module.") == 1


def test_settings_that_turn_hooks_off_are_refused(box, program):
    box.write(box.home / ".gemini/trustedFolders.json", {str(box.work): "DO_NOT_TRUST", str(box.home): "TRUST_FOLDER"})
    agent = program.spawn("Hello.")
    box.wait(agent, code=1)
    assert "told not to trust" in box.status(agent)["message"]

    box.write(box.home / ".gemini/settings.json", {"hooksConfig": {"enabled": False}})
    agent = program.spawn("Hello.", "--trust")
    box.wait(agent, code=1)
    assert "hooksConfig.enabled" in box.status(agent)["message"]
