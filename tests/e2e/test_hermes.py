"""What is particular to Hermes Agent."""

import json

import pytest

from support.model import Reply, Tool

pytestmark = pytest.mark.programs("hermes")


def test_edit_mode_questions_and_thinking(box, model, program):
    outside = box.write(box.home / "outside/kept", "kept\n").parent
    (box.work / "way-out").symlink_to(outside)
    tag = model.script(
        Reply(tools=[program.write("inside", "written\n")]),
        Reply(tools=[program.write("way-out/kept", "lost\n")]),
        Reply(tools=[program.shell("rm -rf inside")]),
        Reply(tools=[Tool("clarify", {"question": "Which fruit?", "choices": ["Quince", "Medlar"]})]),
        Reply(tools=[program.write("opencode.json", "{}")]),
        Reply(tools=[Tool("patch", {"mode": "patch", "path": "inside", "patch": "*** Delete File: way-out/kept"})]),
        "Chosen.",
    )
    agent = program.spawn(f"Work. {tag}", "--permissions", "edit", "--thinking", "high")
    box.wait(agent, code=3)
    assert box.status(agent)["message"] == "write_file: way-out/kept"
    assert (box.work / "inside").read_text() == "written\n"
    box.ctl("answer", agent, "Stay in the project.")

    # Hermes finds this command dangerous too, and must not ask a second time.
    box.until_status(agent, message="terminal: rm -rf inside")
    box.ctl("answer", agent, "allow")
    box.until_status(agent, reason="question", message="Which fruit?\n1. Quince\n2. Medlar")
    box.ctl("answer", agent, "2")
    box.until_status(agent, message="write_file: opencode.json")
    box.ctl("answer", agent, "deny")
    box.until_status(agent, message=lambda text: "Delete File: way-out/kept" in (text or ""))
    box.ctl("answer", agent, "deny")
    assert box.wait(agent) == "Chosen."
    results = model.requests[-1].texts("tool")
    assert "Stay in the project." in results[1]
    assert json.loads(results[3])["user_response"] == "Medlar"
    assert (outside / "kept").read_text() == "kept\n"
    assert not (box.work / "inside").exists()
    assert model.requests[0].body["reasoning_effort"] == "high"


def test_without_a_provider_it_is_blocked_on_its_setup(box, program):
    (box.home / ".hermes/config.yaml").unlink()
    agent = program.spawn("Hello.")
    box.wait(agent, code=3)
    assert box.status(agent)["reason"] == "login"
    assert not (box.home / ".hermes/auth.json").exists()
