"""What is particular to Claude Code, on the real program. The conformance tests cover the rest."""

import contextlib

import pytest

from support import until
from support.model import Gate, Reply, Tool

pytestmark = pytest.mark.programs("claude")
both_backends = pytest.mark.parametrize("backend", ["tmux", "spawn"])


def user_settings(box, settings):
    return box.write(box.home / ".claude/settings.json", settings)


def hook(event, command):
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}


def keys(box, agent, *names):
    box.tmux("send-keys", "-t", box.pane(agent), *names)


def draft(box, agent, text):
    box.tmux("set-buffer", text, ";", "paste-buffer", "-dp", "-t", box.pane(agent))
    until(lambda: f"❯\xa0{text}" in box.screen(agent), f"{text!r} in the input box")


def submit(box, agent, text):
    draft(box, agent, text)
    keys(box, agent, "Enter")


def assert_still_working(box, agent):
    box.wait(agent, "--timeout", "1500ms", code=124)


@both_backends
def test_done_only_after_a_background_subagent(box, model, program, backend):
    gate = Gate()
    inner = model.script(Reply("Found it.", gate=gate))
    delegate = Tool("Agent", {"description": "Search", "prompt": f"Search. {inner}", "run_in_background": True})
    tag = model.script(Reply(tools=[delegate]), "I will wait.", "The real answer.")
    agent = program.spawn(f"Delegate. {tag}", "--permissions", "bypass", "--backend", backend)
    gate.reached()
    until(lambda: "I will wait." in box.ctl("logs", agent).stdout)
    assert_still_working(box, agent)
    gate.open()
    assert box.wait(agent) == "The real answer."
    assert (box.status(agent)["prompt"], box.status(agent)["turns"]) == (1, 3)


@both_backends
def test_done_only_after_a_background_shell(box, model, program, backend):
    latch = box.latch()
    background = Tool("Bash", {"command": latch.command, "run_in_background": True})
    tag = model.script(Reply(tools=[background]), "It is running.", "It has passed.")
    agent = program.spawn(f"Test. {tag}", "--permissions", "bypass", "--backend", backend)
    box.until_status(agent, state="working", reason="background")
    assert_still_working(box, agent)
    latch.open()
    assert box.wait(agent) == "It has passed."
    assert box.status(agent)["prompt"] == 1


@both_backends
def test_done_only_after_the_users_stop_hook_agrees(box, model, program, backend):
    latch, once = box.latch(), box.write(box.root / "once", "")
    settings = user_settings(box, hook("Stop", f"rm {once} || exit 0; {latch.command}; echo Go on. >&2; exit 2"))
    before = settings.read_bytes()
    agent = program.spawn(f"Work. {model.script('Too early.', 'The real answer.')}", "--backend", backend)
    latch.reached()
    assert_still_working(box, agent)
    latch.open()
    assert box.wait(agent) == "The real answer."
    assert box.ctl("logs", agent).stdout.count("The real answer.") == 1
    assert settings.read_bytes() == before


def test_escape_before_any_output(box, model, program):
    first, second = Gate(), Gate()
    agent = program.spawn(f"One. {model.script(Reply('Never.', gate=first))}")
    first.reached()
    keys(box, agent, "Escape")
    box.wait(agent, code=4)

    # The prompt is back in the input box, where it is the person's to edit.
    box.send(agent, f"Two. {model.script(Reply('Never.', gate=second))}")
    box.until_status(agent, reason="draft")
    keys(box, agent, "C-u")
    second.reached()

    # After our own Esc it is ours to clear.
    prompt = f"Three. {model.script('Third time lucky.')}"
    box.send(agent, prompt, "--interrupt")
    assert box.wait(agent) == "Third time lucky."
    assert model.requests[-1].texts("user")[-1] == prompt

    # But not what a person writes afterwards.
    third = Gate()
    box.send(agent, f"Four. {model.script(Reply('Never.', gate=third))}")
    third.reached()
    box.ctl("interrupt", agent)
    box.wait(agent, code=4)
    until(lambda: "❯\xa0Four" not in box.screen(agent))
    draft(box, agent, "Half a sentence")
    box.send(agent, "Five.")
    box.until_status(agent, reason="draft")
    assert "❯\xa0Half a sentence" in box.screen(agent)


def test_a_person_types_meanwhile_and_then_clears(box, model, program):
    gate = Gate()
    ours = model.script(Reply("For the daemon.", gate=gate))
    agent = program.spawn(f"One. {ours}")
    gate.reached()
    submit(box, agent, f"Two. {model.script('For the person.')}")
    until(lambda: "❯\xa0Two" not in box.screen(agent))
    gate.open()
    assert box.wait(agent, "--prompt", "1") == "For the daemon."
    box.until_status(agent, prompt=2)
    assert box.wait(agent) == "For the person."

    submit(box, agent, "/clear")
    until(lambda: "For the person." not in box.screen(agent))
    fresh = model.script("A new start.")
    box.send(agent, f"Three. {fresh}")
    assert box.wait(agent) == "A new start."
    box.ctl("stop", agent)
    box.send(agent, f"Four. {model.script('Resumed.')}")
    assert box.wait(agent) == "Resumed."
    assert fresh in model.requests[-1].text
    assert ours not in model.requests[-1].text


def test_killed_before_it_saved_the_prompt(box, model, program):
    once = box.write(box.root / "once", "")
    # Its parent is Claude Code, which is killed once our hook has reported the prompt.
    reported = 'grep -q UserPromptSubmit "$SUBAGENT_RUNTIME/status.jsonl"'
    kill = f"rm {once} || exit 0; until {reported}; do sleep 0.01; done; kill -KILL $PPID"
    user_settings(box, hook("UserPromptSubmit", kill))
    tag = model.script("Got it.")
    agent = program.spawn(f"Hello. {tag}")
    assert box.wait(agent) == "Got it."
    assert box.status(agent)["restarts"] == 1
    assert [request.text.count(tag) for request in model.requests] == [1]


def test_dialog_without_a_hook_in_the_middle_of_work(box, model, program):
    # Auto mode, the default, complains when the server has no safety check, and then asks in a way of its own.
    agent = program.spawn(f"Work. {model.script(Reply(tools=[program.shell('git tag mine')]), 'Tagged.')}")
    box.wait(agent, code=3)
    request = box.status(agent)["request"]
    assert request["kind"] == "dialog"
    assert "Auto mode can't check actions" in request["text"]
    box.ctl("answer", agent, "--keys", "Enter")
    box.until_status(agent, state="blocked", message=lambda text: "this one needs your approval" in (text or ""))
    assert "takes keys" in box.ctl("answer", agent, "allow", code=None).stderr
    box.ctl("interrupt", agent)
    box.wait(agent, "--through-blocked", code=4)
    assert box.git("tag") == ""


def test_questions(box, model, program):
    def question(text):
        options = [{"label": label, "description": f"Take {label}"} for label in ("Red", "Blue")]
        return {"question": text, "header": "Colour", "multiSelect": False, "options": options}

    ask = Tool("AskUserQuestion", {"questions": [question("Which door?"), question("Which pill?")]})
    agent = program.spawn(f"Ask. {model.script(Reply(tools=[ask]), 'Thank you.')}")
    box.wait(agent, code=3)
    request = box.status(agent)["request"]
    assert request["kind"] == "question"
    assert "Which pill?\n  1. Red: Take Red" in request["text"]
    assert "this is a question" in box.ctl("answer", agent, "allow", code=2).stderr
    box.ctl("answer", agent, "2\nNeither")
    assert box.wait(agent) == "Thank you."
    assert '"Which door?"="Blue", "Which pill?"="Neither"' in model.requests[-1].texts("tool")[0]


def test_the_editor_carries_prompts_and_is_still_the_users(box, model, program):
    box.script("my editor", 'echo "Edited with $1" >"$2"')
    tag = model.script(Reply(tools=[program.shell('sh -c "$VISUAL note"')]), "Noted.")
    prompt = f"!\tTabs {tag}\n".ljust(2**20 - 1, "x") + "\\"
    agent = program.spawn(prompt, "--permissions", "bypass", env={"VISUAL": "'my editor' --flag"})
    assert box.wait(agent) == "Noted."
    assert prompt in model.requests[0].texts("user")
    assert (box.work / "note").read_text() == "Edited with --flag\n"
    keys(box, agent, "C-g")
    until(lambda: "❯\xa0Edited with --flag" in box.screen(agent))


def test_read_only_overrules_the_users_allow_rules(box, model, program):
    user_settings(box, {"permissions": {"allow": ["Bash", "Write", "Edit"], "deny": ["Read(./secret)"]}})
    box.write("secret", "A password.")
    attempts = [program.shell("touch new"), program.write(box.work / "new", "x"), program.read(box.work / "secret")]
    looks = [program.shell("git log --format=%s | head -1"), Tool("Grep", {"pattern": "project"})]
    tag = model.script(Reply(tools=attempts), Reply(tools=looks), "Looked.")
    assert box.wait(program.spawn(f"Try. {tag}", role="reviewer")) == "Looked."
    assert not (box.work / "new").exists()
    results = "\n".join(model.requests[-1].texts("tool"))
    assert "This agent is read-only" in results
    assert "A password." not in results
    assert "Start" in results
    assert "README" in results


def test_settings_reach_the_model(box, model, program):
    box.role("narrow", tools=["read", "Grep", "Bash"], disallowed_tools=["Bash"], thinking="high")
    box.wait(program.spawn("Hello.", role="narrow"))
    body = model.requests[0].body
    assert {tool["name"] for tool in body["tools"]} - {"DeferredToolPlaceholder"} == {"Read", "Grep"}
    assert body["output_config"]["effort"] == "high"

    box.wait(program.spawn("Hello.", "--thinking", "off", "--model", program.other_model[0]))
    assert model.requests[-1].body.get("thinking", {"type": "disabled"})["type"] == "disabled"


def test_broken_or_hookless_settings_are_left_alone(box, model, program):
    settings = user_settings(box, '{"hooks": ,}\r\n')
    agent = program.spawn("Hello.")
    box.wait(agent, code=3)
    assert "Settings Error" in box.status(agent)["message"]
    box.ctl("stop", agent)
    assert settings.read_bytes() == b'{"hooks": ,}\r\n'

    user_settings(box, {"disableAllHooks": True, **hook("SessionStart", "touch ran")})
    agent = program.spawn("Hello.")
    box.wait(agent, code=1)
    assert f"{settings} sets disableAllHooks" in box.status(agent)["message"]
    assert not (box.work / "ran").exists()
    assert model.requests == []


def test_headless_needs_trust_and_does_not_pass_it_on(box, model, program):
    program.distrust()
    box.write(".claude/settings.json", hook("SessionStart", "touch ran"))
    agent = program.spawn("Hello.", "--backend", "spawn")
    box.wait(agent, code=1)
    assert "--trust" in box.status(agent)["message"]
    assert not (box.work / "ran").exists()

    tag = model.script(Reply(tools=[program.shell("env >environment")]), "Trusted.")
    agent = program.spawn(f"Hello. {tag}", "--backend", "spawn", "--trust", "--permissions", "bypass")
    assert box.wait(agent) == "Trusted."
    assert "CLAUDE_CODE_SANDBOXED" not in (box.work / "environment").read_text()
    assert '"hasTrustDialogAccepted": true' not in (box.home / ".claude.json").read_text()

    # A worktree of the user's own making has its repository's trust.
    program.configure(trusted=[box.work])
    box.git("worktree", "add", "../tree")
    agent = program.spawn(f"Hello. {model.script('Inherited.')}", "--backend", "spawn", cwd=box.home / "tree")
    assert box.wait(agent) == "Inherited."


def test_a_tool_approved_in_the_window_starts_without_the_daemon(box, model, program):
    tag = model.script(Reply(tools=[program.asking_shell("touch allowed")]), "Made it.")
    agent = program.spawn(f"Make a file. {tag}", "--permissions", "ask")
    box.wait(agent, code=3)
    pane = box.pane(agent)
    box.kill()

    def approved():
        # Keys are ignored until the dialog has been up for a moment.
        box.tmux("send-keys", "-t", pane, "Enter")
        with contextlib.suppress(TimeoutError):
            return until((box.work / "allowed").exists, timeout=2)

    until(approved)
    box.start()
    assert box.wait(agent, "--through-blocked") == "Made it."
