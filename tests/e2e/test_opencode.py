"""What is particular to opencode. It is slow to start, so one launch covers most of it."""

import json

import pytest

from support import until
from support.model import Gate, Reply, Tool
from support.model.server import DEFAULT_ANSWER

pytestmark = pytest.mark.programs("opencode")


def test_settings_narrow_the_users_own(box, model, program):
    allowing = {"*": "allow", "bash": {"*": "allow", "rm *": "deny"}}
    program.configure([], permission={"edit": "allow"}, agent={"build": {"permission": allowing}})
    box.env["OPENCODE_CONFIG"] = str(box.write(box.home / "own.json", {"instructions": [f"{box.home}/rules.md"]}))
    box.write(box.home / "rules.md", "Mind the medlars.")
    chosen = box.write(box.home / ".local/state/opencode/model.json", {"variant": {"scripted/other": "low"}})
    (box.work / "link").symlink_to(box.home)
    box.role("narrow", disallowed_tools=["WebFetch(domain:example.com)"], provider="scripted", model="other")
    options = [{"label": label, "description": label} for label in ("Quince", "Damson")]
    question = {"question": "Which fruit?", "header": "Fruit", "options": options}
    child = model.script(Reply(tools=[program.shell("touch by-child")]), "The child's answer.")
    tag = model.script(
        Reply(tools=[program.write(box.work / "inside", "written\n")]),
        Reply(tools=[program.shell("rm README")]),
        Reply(tools=[program.write(box.work / "link/outside", "written\n")]),
        Reply(tools=[Tool("question", {"questions": [question]})]),
        Reply(tools=[Tool("task", {"description": "Touch", "prompt": f"Touch. {child}", "subagent_type": "general"})]),
        "The parent's answer.",
    )
    agent = program.spawn(f"Work. {tag}", "--permissions", "edit", "--thinking", "high", role="narrow")
    box.wait(agent, code=3)
    for asked, answer in (("link/outside", "Stay inside."), ("2. Damson", "2"), ("touch by-child", "allow")):
        box.until_status(agent, state="blocked", message=lambda text, asked=asked: asked in (text or ""))
        box.ctl("answer", agent, answer)
    assert box.wait(agent) == "The parent's answer."
    assert box.git("status", "--porcelain").split() == ["??", "by-child", "??", "inside", "??", "link"]
    assert not (box.home / "outside").exists()
    assert (box.status(agent)["prompt"], box.status(agent)["turns"]) == (1, 6)
    request = model.asked(tag)[-1]
    assert "Stay inside." in request.texts("tool")[2]
    assert "Damson" in request.texts("tool")[3]
    assert "Mind the medlars." in request.text
    assert (request.model, request.body["reasoning_effort"]) == ("other", "high")
    assert json.loads(chosen.read_text())["variant"]["scripted/other"] == "low"
    offered = {tool["function"]["name"] for tool in request.body["tools"]}
    assert offered & {"webfetch", "grep"} == {"grep"}

    # An interrupt ends a request, a person's rejection ends the prompt, and so do their two Escapes.
    pane = box.pane(agent)
    for end in (
        ("subagentctl", "interrupt", agent),
        ("tmux", "-S", box.tmux_socket, "send-keys", "-t", pane, "Escape"),
    ):
        box.send(agent, f"Again. {model.script(Reply(tools=[program.shell('touch refused')]))}")
        box.wait(agent, code=3)
        until(lambda: "Allow once" in box.screen(agent), "the dialog")
        box.run(*end)
        box.wait(agent, "--through-blocked", code=4)
        until(lambda: "Allow once" not in box.screen(agent), "the dialog to go")
    gate = Gate()
    box.send(agent, f"Think. {model.script(Reply('So far', midway=gate))}")
    gate.reached()
    program.interrupt(agent)
    box.wait(agent, code=4)
    assert box.status(agent)["open"]
    assert not (box.work / "refused").exists()

    # The context fills up in the middle of a prompt, and opencode compacts it and goes on.
    box.send(agent, f"Fill. {model.script(Reply(tools=[program.read(box.work / 'README')], input_tokens=127_000))}")
    assert box.wait(agent) == DEFAULT_ANSWER
    assert "A title" in model.requests[-1].text


def test_unknown_model_fails_at_once(box, model, program):
    agent = program.spawn("Hello.", "--model", "scripted/absent")
    assert 'no model "scripted/absent"' in box.ctl("wait", agent, code=1).stderr
    assert model.requests == []


def test_a_clone_cannot_choose_it(box, program):
    box.script("claude", "exit 1")
    box.write(".subagent/roles/explore.md", "---\nharness: opencode\n---\nLook around.\n")
    assert "pass --harness opencode" in box.ctl("spawn", "explore", "Hello.", code=2).stderr
