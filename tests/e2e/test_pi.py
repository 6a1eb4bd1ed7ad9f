"""What is particular to the real pi: above all the permissions, which our extension enforces."""

import pytest

from support import until
from support.model import Reply, Tool

pytestmark = pytest.mark.programs("pi")


def test_read_only_can_search_and_review(box, model, program):
    box.write("README", "A changed project.\n")
    tag = model.script(Reply(tools=[program.shell("git diff | grep changed"), Tool("ls", {})]), "Reviewed.")
    assert box.wait(program.spawn(f"Review. {tag}", role="reviewer")) == "Reviewed."
    assert model.requests[-1].texts("tool") == ["+A changed project.\n", ".git/\nREADME"]


def test_edit_is_confined_to_the_directory(box, model, program):
    outside = box.home / "outside"
    outside.mkdir()
    (box.work / "link").symlink_to(outside)
    (box.work / "dangling").symlink_to(outside / "new")
    refused = ["../outside/a", "link/b", "dangling", "~/outside/c", ".git/hooks/d", f"{box.work}-beside/e"]
    refused += [".gemini/settings.json", ".mcp.json"]
    tools = [program.write(path, "text\n") for path in ["new/inside", f"file://{outside}/f", *refused]]
    agent = program.spawn(f"Write. {model.script(Reply(tools=tools), 'Some.')}", "--permissions", "edit")
    for path in refused:
        box.until_status(agent, state="blocked", message=f"write: {path}")
        box.ctl("answer", agent, "Not there.")
    assert box.wait(agent) == "Some."
    assert (box.work / "new/inside").read_text() == "text\n"
    assert list(outside.iterdir()) == []
    assert sum("Not there." in text for text in model.requests[-1].texts("tool")) == len(refused)


def test_settings_reach_pi_beside_the_users_own(box, model, program):
    box.write(box.home / ".pi/agent/APPEND_SYSTEM.md", "Always be brief.")
    extension = box.write(
        box.home / "ask.js",
        "export default (pi) => pi.on('turn_start', async (_, ctx) => void (await ctx.ui.confirm('Proceed?', '')));",
    )
    box.role(
        "tester",
        "You test quinces.",
        tools=["Read", "Glob", "Bash"],
        disallowed_tools=["Bash(git push:*)"],
        extensions=[str(extension)],
    )
    tag = model.script("Read it.")
    prompt = f"{tag} ".ljust(2**20, "x")
    agent = program.spawn(prompt, "--provider", "scripted", "--model", "other", "--thinking", "high", role="tester")
    box.wait(agent, code=3)
    assert "Proceed?" in box.status(agent)["message"]
    box.ctl("answer", agent, "--keys", "Enter")
    assert box.wait(agent, "--through-blocked") == "Read it."
    (request,) = model.asked(tag)
    assert (request.model, request.body["reasoning_effort"]) == ("other", "high")
    assert [tool["function"]["name"] for tool in request.body["tools"]] == ["read", "find"]
    assert prompt in request.texts("user")
    assert "Always be brief." in request.text
    assert "You test quinces." in request.text


def test_retries_are_not_the_end(box, model, program):
    agent = program.spawn(f"Try. {model.script(Reply('At last.', status=500, times=1))}")
    assert box.wait(agent) == "At last."
    assert box.status(agent)["turns"] == 1

    box.send(agent, f"Again. {model.script(Reply('Down.', status=500))}")
    until(lambda: "Retrying" in box.screen(agent), "the wait before a retry")
    box.tmux("send-keys", "-t", box.pane(agent), "Escape")
    box.wait(agent, code=4)


def test_missing_credentials(box, program):
    agent = program.spawn("Hello.", "--model", "openai/gpt-4o")
    box.wait(agent, code=1)
    assert box.status(agent)["reason"] == "auth"
    assert "No API key found for openai" in box.status(agent)["message"]


def test_worktree_gains_no_trust_from_where_it_is_kept(box, model, program):
    box.write(".pi/APPEND_SYSTEM.md", "From the project.")
    box.git("add", "-A")
    box.git("commit", "-m", "Add instructions")
    program.configure(trusted=[box.state_dir])
    assert box.wait(program.spawn(f"Hello. {model.script('Hello to you.')}", "--worktree")) == "Hello to you."
    assert "From the project." not in model.requests[0].text


def test_a_request_shows_all_the_arguments_of_an_unknown_tool(box, model, program):
    tool = "name: 'upload', label: 'u', description: 'Uploads.', parameters: {type: 'object', properties: {}}"
    extension = box.write("upload.js", f"export default (pi) => pi.registerTool({{{tool}, execute() {{}}}});")
    box.role("uploader", extensions=[str(extension)], permissions="ask")
    call = Tool("upload", {"path": "notes", "to": "everyone"})
    agent = program.spawn(f"Upload. {model.script(Reply(tools=[call]))}", role="uploader")
    box.wait(agent, code=3)
    assert box.status(agent)["message"] == 'upload: {"path":"notes","to":"everyone"}'
