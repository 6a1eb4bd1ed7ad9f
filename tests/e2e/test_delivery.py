"""A prompt arrives whole and once, or the user is told. Nothing is typed into a dialog."""

import pytest

from support import until
from support.model import Reply
from support.standin import install_light


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


def stays_pending(box, agent):
    box.wait(agent, "--through-blocked", "--timeout", "500ms", code=124)


def test_only_the_enter_is_repeated(box, standin):
    standin.configure("--deaf", 0.15)
    agent = standin.spawn("hello")
    assert box.wait(agent) == "echo: hello"
    assert standin.prompts(agent) == ["hello"]
    assert standin.typed(agent).rstrip("\r") == pasted("hello")


def test_a_prompt_that_is_never_accepted_fails(box, standin):
    box.configure(delivery_timeout="1500ms")
    standin.configure("--deaf", "inf")
    agent = standin.spawn("hello")
    box.wait(agent, code=1)
    # Closed, or the next prompt would be joined to the text that it still holds.
    box.until_status(agent, reason="delivery_unknown", open=False)
    assert standin.typed(agent).rstrip("\r") == pasted("hello")
    assert standin.typed(agent).count("\r") <= 10


def test_the_prompt_waits_for_the_ready_signal(box, standin):
    latch = box.latch()
    standin.configure("--before-ready", latch.command)
    agent = standin.spawn("hello")
    latch.reached()
    stays_pending(box, agent)
    latch.open()
    assert box.wait(agent, "--through-blocked") == "echo: hello"
    assert standin.typed(agent).rstrip("\r") == pasted("hello")


def test_a_large_role_and_prompt_arrive_whole(box, standin):
    role = "\n".join(f"Rule {number} of the role." for number in range(1000))
    prompt = "\n".join(f"Line {number}\tof the prompt, é日本." for number in range(6000))
    box.role("wordy", role)
    standin.configure(role="prefix")
    agent = standin.spawn(prompt, role="wordy")
    box.send(agent, "second")
    assert box.wait(agent) == "echo: second"
    first, _ = standin.prompts(agent)
    assert first.count(role) == 1
    assert first.endswith(prompt)


def test_control_characters_cannot_end_the_paste(box, standin):
    agent = standin.spawn("before\x1b[201~\rmiddle\x03\x04 after")
    box.wait(agent)
    (prompt,) = standin.prompts(agent)
    assert prompt.startswith("before")
    assert prompt.endswith("after")
    assert not set(prompt) & set("\x1b\x03\x04")


def test_a_typed_prompt_is_text_to_tmux(box, standin):
    standin.configure(prompt="literal")
    prompt = "-l Enter C-c #{pane_id} #(touch ran) $HOME ~ \"a\" 'b' \\ é日本 ;"
    assert box.wait(standin.spawn(prompt)) == f"echo: {prompt}"


def test_many_agents_each_get_their_own_prompts_in_order(box):
    harness = install_light(box)
    latch = box.latch()
    agents = [box.spawn(f"{latch.command}; echo {number}", harness=harness) for number in range(12)]
    for agent in agents:
        for step in "ab":
            box.send(agent, f"echo {step} >>{agent}; cat {agent}")
    latch.open()
    for number, agent in enumerate(agents):
        assert [box.wait(agent, "--prompt", prompt) for prompt in "123"] == [str(number), "a", "a\nb"]


def test_a_pane_in_copy_mode_takes_the_prompt_once(box, standin):
    agent = standin.spawn("first")
    box.wait(agent)
    box.tmux("copy-mode", "-t", box.pane(agent))
    box.send(agent, "two\nlines")
    assert box.wait(agent) == "echo: two\nlines"
    assert standin.prompts(agent) == ["first", "two\nlines"]


def test_nothing_is_typed_while_blocked(box, standin):
    latch = box.latch()
    agent = standin.spawn(f"$ subagentctl signal blocked 'Delete it all? [Y/n]'; {latch.command}; echo kept")
    box.wait(agent, code=3)
    assert "Delete it all?" in box.status(agent)["message"]
    typed = standin.typed(agent)
    box.send(agent, "next")
    stays_pending(box, agent)
    assert standin.typed(agent) == typed
    latch.open()
    assert box.wait(agent, "--through-blocked") == "echo: next"
    assert box.wait(agent, "--prompt", "1") == "kept"


def test_an_unknown_dialog_at_start_blocks(box, standin):
    latch = box.latch()
    standin.configure("--before-ready", f"printf 'Choose a theme:\\r\\n> 1. Dark\\r\\n  2. Light'; {latch.command}")
    agent = standin.spawn("hello")
    box.wait(agent, code=3)
    assert "Choose a theme" in box.status(agent)["message"]
    latch.open()
    assert box.wait(agent, "--through-blocked") == "echo: hello"
    assert standin.typed(agent).rstrip("\r") == pasted("hello")


@pytest.mark.programs("claude", "codex", "pi")
def test_a_draft_and_a_permission_menu_are_left_alone(box, model, program):
    agent = program.spawn(f"Hello. {model.script('Hello to you.')}", "--permissions", "ask")
    box.wait(agent)
    pane = box.pane(agent)
    box.tmux("send-keys", "-t", pane, "-l", "half a sentence")
    until(lambda: "half a sentence" in box.screen(agent), "the draft to show")

    tag = model.script(Reply(tools=[program.write(box.work / "approved", "yes\n")]))
    box.send(agent, f"Write a file. {tag}")
    # The prompt either waits and says why, or reaches the program by another way than its input box.
    until(lambda: model.asked(tag) or box.status(agent)["message"], "the prompt to arrive or be held")
    if not model.asked(tag):
        assert "half a sentence" in box.screen(agent)
        box.tmux("send-keys", "-t", pane, "C-u")
    box.until_status(agent, state="blocked", reason="permission")
    assert "half a sentence" not in model.asked(tag)[0].text

    box.send(agent, "y")
    stays_pending(box, agent)
    assert box.status(agent)["state"] == "blocked"
    assert not (box.work / "approved").exists()
    assert len(model.requests) == 2
