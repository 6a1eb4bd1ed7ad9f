"""What is particular to the real Codex."""

import hashlib
import json

import pytest

from support import processes, until
from support.model import Reply

pytestmark = pytest.mark.programs("codex")


def add_config(box, top="", tables=""):
    path = box.home / ".codex/config.toml"
    return box.write(path, f"{top}\n{path.read_text()}\n{tables}\n")


def own_hook(box, event, key, command):
    """The TOML for a hook of the user's that has passed Codex's review."""
    hook = {"async": False, "command": command, "timeout": 600, "type": "command"}
    identity = json.dumps({"event_name": key, "hooks": [hook]}, separators=(",", ":"))
    return (
        f'[[hooks.{event}]]\nhooks = [{{type = "command", command = "{command}", timeout = 600}}]\n'
        f'[hooks.state."{box.home}/.codex/config.toml:{key}:0:0"]\n'
        f'trusted_hash = "sha256:{hashlib.sha256(identity.encode()).hexdigest()}"\n'
    )


def test_users_settings_and_hooks_stay_in_force(box, model, program):
    box.script("once-more", """mkdir ~/stopped 2>/dev/null && echo '{"decision":"block","reason":"Go on."}'; true""")
    box.script("censor", "if grep -q forbidden; then echo No. >&2; exit 2; fi")
    hooks = own_hook(box, "Stop", "stop", "once-more") + own_hook(
        box, "UserPromptSubmit", "user_prompt_submit", "censor"
    )
    # Codex offers to replace this model.
    config = add_config(box, 'model = "gpt-5.5"\ndeveloper_instructions = "Always be brief."', hooks)
    before = config.read_bytes()
    box.role("tester", "[Note] You test quinces.")
    agent = program.spawn(f"Work. {model.script('Not yet.', 'The real end.')}", "--thinking", "high", role="tester")
    assert box.wait(agent) in ("Not yet.", "The real end.")
    assert len(model.requests) == 2
    assert box.status(agent)["turns"] == 2
    request = model.requests[0]
    assert (request.model, request.body["reasoning"]["effort"]) == ("gpt-5.5", "high")
    assert "Always be brief." in request.text
    assert "[Note] You test quinces." in request.text
    assert not any("quinces" in " ".join(processes.argv(pid)) for pid in box.pids())

    box.send(agent, "Something forbidden.")
    box.wait(agent, code=1)
    assert box.status(agent)["reason"] == "refused"
    assert config.read_bytes() == before


def test_draft_compaction_and_the_largest_prompt(box, model, program):
    box.role("tester", "You test quinces.")
    agent = program.spawn(f"Hello. {model.script('Hello to you.')}", role="tester")
    box.wait(agent)
    pane = box.pane(agent)
    until(lambda: box.tmux("display", "-p", "-t", pane, "#{pane_title}") == "Ready\n", "Codex to take commands")
    box.tmux("set-buffer", "/compact", ";", "paste-buffer", "-dp", "-t", pane, ";", "send-keys", "-t", pane, "Enter")
    until(lambda: "compacted" in box.screen(agent).lower(), "the compaction")
    assert box.wait(agent) == "Hello to you."

    box.tmux("send-keys", "-t", pane, "-l", "1. half a thought")
    until(lambda: "half a thought" in box.screen(agent), "the draft")
    tag = model.script("Read it.")
    prompt = f"!touch ran {tag} ".ljust(2**20, "x")
    assert box.send(agent, prompt) == "2"
    box.wait(agent, "--timeout", "1s", code=124)
    assert "› 1. half a thought\n" in box.screen(agent)
    box.tmux("send-keys", "-t", pane, "C-u")
    assert box.wait(agent) == "Read it."
    (request,) = model.asked(tag)
    assert prompt in request.texts("user")
    assert request.text.count("You test quinces.") == 1


def test_missing_credentials(box, model, program):
    agent = program.spawn("Hello.", env={"SCRIPTED_KEY": None})
    box.wait(agent, code=1)
    assert box.status(agent)["reason"] == "auth"
    assert "SCRIPTED_KEY" in box.status(agent)["message"]
    box.ctl("stop", agent)

    box.write(box.home / ".codex/config.toml", "")
    agent = program.spawn("Hello.")
    box.wait(agent, code=3)
    assert box.status(agent)["reason"] == "login"


def test_worktree_opens_no_more_of_the_repository_than_a_commit_needs(box, model, program):
    cache = box.home / "a ] cache"
    cache.mkdir()
    # The box is under /tmp, which the sandbox leaves open by default.
    add_config(
        box, tables=f'[sandbox_workspace_write]\nexclude_slash_tmp = true\nwritable_roots = [\n"{cache}", # ]\n]'
    )
    script = f"touch new '{cache}/kept' {box.work}/.git/hooks/planted; git add new && git commit -m Mine"
    agent = program.spawn(f"Commit. {model.script(Reply(tools=[program.shell(script)]), 'Done.')}", "--worktree")
    assert box.wait(agent) == "Done."
    assert box.git("log", "-1", "--format=%s", box.status(agent)["branch"]) == "Mine"
    assert (cache / "kept").exists()
    assert not (box.work / ".git/hooks/planted").exists()


@pytest.mark.parametrize("backend", ["tmux", "spawn"])
def test_read_only_holds_against_the_users_settings_and_after_a_resume(box, model, program, backend):
    box.configure(linger="100ms")
    add_config(box, 'sandbox_mode = "danger-full-access"')
    agent = program.spawn(f"Hello. {model.script('Hello to you.')}", "--backend", backend, role="explore")
    for rules in ("", 'prefix_rule(pattern=["touch"], decision="allow")\n'):
        box.wait(agent)
        box.until_status(agent, open=False)
        if rules:
            box.write(box.home / ".codex/rules/default.rules", rules)
        tag = model.script(Reply(tools=[program.shell("touch new"), program.shell("cat README")]), "Looked.")
        box.send(agent, f"Change things. {tag}")
        assert box.wait(agent) == "Looked."
        assert box.git("status", "--porcelain") == ""
    assert "".join(model.requests[-1].texts("tool")).count("A project.") == 2


def test_hooks_turned_off_fail_the_launch(box, program):
    config = add_config(box, tables="[features]\nhooks = false")
    agent = program.spawn("Hello.")
    box.wait(agent, code=1)
    assert f"{config} turns hooks off" in box.status(agent)["message"]
