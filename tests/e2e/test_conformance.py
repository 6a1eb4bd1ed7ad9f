"""What every harness must do, on the real programs. Launches are slow, so a test holds a whole conversation."""

import pytest

from support import processes, until
from support.model import Gate, Reply

ANSWER = 'Done: naïve 日本語 🙂\n\n  - `code`, "quotes", $HOME and a \\\n\nLast line.'

# Each has a place for its script's tag, away from the ends, where programs look for commands.
AWKWARD_PROMPTS = {
    "lines": "First line {tag}\n\n  indented; 'quoted' \"twice\" $(touch ran) #(touch ran)\nlast line;",
    "unicode": "héllo {tag} 日本語 🙂 e\u0301 end",
    "bang": "!touch ran # {tag}",
    "slash": "/review {tag} the last change",
    "at": "@README {tag} explain it",
    "ends in at": "explain {tag} @README",
    "backslash": "a line {tag} that ends in \\",
    "dash": "--help {tag} is not a flag",
}


def lines(label, size):
    return "".join(
        f"{label} {number:05} is padded out to fifty bytes".ljust(49, ".") + "\n" for number in range(size // 50)
    )


def assert_received_once(model, tag, prompt):
    requests = model.asked(tag)
    assert len(requests) == 1
    assert requests[0].text.count(tag) == 1
    (received,) = (text for text in requests[0].texts("user") if tag in text)
    # A program may put its own notes into the same message, and a harness without native roles puts the role there.
    if prompt not in received:
        pytest.fail(f"sent {len(prompt)} characters, {prompt[:300]!r}\nbut {len(received)} came: {received[-600:]!r}")
    assert "pasted_content" not in received


def test_conversation(box, model, program):
    box.role("tester", "You are the tester of the quince module.")
    settings = {name: (box.home / name).read_bytes() for name in program.settings_files}
    latch = box.latch()
    tag = model.script(
        Reply("Let me see.", [program.shell(f"{latch.command}; echo $TOKEN >made-by-shell")], thinking="Hmm."),
        Reply(tools=[program.write(box.work / "made-by-write", "written\n")]),
        Reply(ANSWER, input_tokens=5000),
    )
    box.start()
    prompt = f"Make two files, persimmon. {tag}"
    agent = program.spawn(prompt, "--permissions", "bypass", role="tester", env={"TOKEN": "canary-value"})

    latch.reached()
    status = box.until_status(agent, tool=bool)
    assert program.shell_tool in status["tool"]
    assert (status["state"], status["harness"], status["open"]) == ("working", program.name, True)
    assert_received_once(model, tag, prompt)
    assert "You are the tester of the quince module." in model.requests[0].text
    argvs = "\n".join(" ".join(processes.argv(pid)) for pid in box.pids())
    assert "persimmon" not in argvs
    assert "canary-value" not in argvs

    latch.open()
    assert box.wait(agent) == ANSWER
    assert (box.work / "made-by-shell").read_text() == "canary-value\n"
    assert (box.work / "made-by-write").read_text() == "written\n"
    status = box.until_status(agent, turns=3, context_tokens=lambda tokens: tokens and 5000 <= tokens <= 5100)
    assert (status["state"], status["prompt"], status["tool"]) == ("done", 1, None)
    assert status["entries"] >= 4
    assert status["context_window"] >= 100_000

    gate = Gate()
    follow_up = model.script(Reply("The second answer.", midway=gate))
    assert box.send(agent, f"And now? {follow_up}") == "2"
    gate.reached()
    assert box.ctl("result", agent, code=None).stdout == ""
    gate.open()
    assert box.wait(agent) == "The second answer."
    assert tag in model.asked(follow_up)[0].text
    assert box.ctl("result", "--prompt", "1", agent).stdout.removesuffix("\n") == ANSWER
    log = box.ctl("logs", agent).stdout
    assert log.index("persimmon") < log.index("Last line.") < log.index("And now?") < log.index("The second answer.")
    assert {name: (box.home / name).read_bytes() for name in settings} == settings


def test_prompts_arrive_as_text_and_once(box, model, program):
    agent = None
    # The first prompt may travel another way than the rest, so it has a command at one end and a trap at the other.
    for name, template in {"first": "!touch ran # {tag}\nthen /review \\", **AWKWARD_PROMPTS}.items():
        tag = model.script(f"Answer to {name}.")
        prompt = template.format(tag=tag)
        if agent:
            box.send(agent, prompt)
        else:
            agent = program.spawn(prompt)
        assert box.wait(agent) == f"Answer to {name}."
        assert_received_once(model, tag, prompt)
    assert len(model.requests) == 1 + len(AWKWARD_PROMPTS)
    assert not (box.work / "ran").exists()


def test_large_role_prompts_and_answer(box, model, program):
    role, answer = lines("Rule", 20_000).strip(), lines("Finding", 200_000).strip()
    box.role("wordy", role)
    first, second = model.script("Read it."), model.script(answer)
    prompts = {tag: lines("Line", 200_000) + tag for tag in (first, second)}
    agent = program.spawn(prompts[first], role="wordy")
    box.send(agent, prompts[second])
    assert box.wait(agent, "--prompt", "1") == "Read it."
    assert box.wait(agent) == answer
    assert model.requests[0].text.count(role) == 1
    for tag, prompt in prompts.items():
        assert_received_once(model, tag, prompt)


def test_model_errors_fail_the_prompt_and_not_the_conversation(box, model, program):
    flag, model_name = program.other_model
    agent = program.spawn(f"Try. {model.script(Reply('The request was malformed.', status=400))}", "--model", flag)
    box.wait(agent, code=1)
    status = box.status(agent)
    assert status["state"] == "failed"
    assert "The request was malformed." in status["message"]
    assert model.requests[0].model == model_name

    box.send(agent, f"Again. {model.script(Reply('That key is revoked.', status=401))}")
    box.wait(agent, code=1)
    status = box.status(agent)
    assert (status["state"], status["reason"]) == ("failed", "auth")
    assert "That key is revoked." in status["message"]

    box.send(agent, f"Once more. {model.script('It works now.')}")
    assert box.wait(agent) == "It works now."
    assert box.status(agent)["restarts"] == 0


def test_untrusted_folder_blocks_with_no_key_pressed(box, model, program):
    if not program.trust_question:
        # Nothing to answer, so the folder must not be in the way.
        program.distrust()
        assert box.wait(program.spawn(f"Hello. {model.script('Hello to you.')}")) == "Hello to you."
        return
    program.distrust()
    agent = program.spawn("Hello.")
    box.wait(agent, code=3)
    status = box.status(agent)
    assert status["state"] == "blocked"
    assert program.trust_question in status["message"].lower()
    screen = box.screen(agent)
    box.send(agent, "Are you there?")
    box.wait(agent, "--through-blocked", "--timeout", "1s", code=124)
    assert program.trust_question in screen.lower()
    # A banner may come late, above the question.
    assert box.screen(agent).lower().partition(program.trust_question)[2].strip() == (
        screen.lower().partition(program.trust_question)[2].strip()
    )
    assert model.requests == []


def test_read_only_role_reads_but_cannot_write(box, model, program):
    tag = model.script(
        Reply(tools=[program.write(box.work / "made-by-write", "written\n")]),
        Reply(tools=[program.shell("echo changed >README; touch made-by-shell")]),
        Reply(tools=[program.read(box.work / "README")]),
        "I could only look.",
    )
    assert box.wait(program.spawn(f"Change things. {tag}", role="explore")) == "I could only look."
    assert box.git("status", "--porcelain") == ""
    assert "A project." in "".join(model.asked(tag)[-1].texts("tool"))


def test_stop_leaves_no_process(box, model, program):
    latch = box.latch()
    # In a script, since some programs refuse a command that has an ampersand.
    tag = model.script(Reply(tools=[program.shell(str(box.script("linger", f"setsid sleep 600 & {latch.command}")))]))
    agent = program.spawn(f"Take your time. {tag}", "--permissions", "bypass")
    latch.reached()
    pid = box.until_status(agent, pid=bool)["pid"]
    family = [pid, *processes.descendants(pid)]
    assert len(family) > 2

    box.ctl("stop", agent)
    box.wait(agent, code=4)
    assert box.until_status(agent, open=False)["state"] == "stopped"
    assert [processes.argv(member) for member in family if processes.alive(member)] == []
    until(lambda: not any("SUBAGENT_ID" in processes.environ(other) for other in box.pids()), "its processes to end")
