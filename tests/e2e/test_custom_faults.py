"""Custom harnesses as people write them: a few lines of shell that read their terminal and signal what they please."""

import pytest

from support import until


def install(box, body, **manifest):
    box.script("mytool", f'signal() {{ subagentctl signal "$@"; }}\n{body}')
    box.manifest("mytool", **{"command": ["mytool"], "prompt": "literal", "role": "none", **manifest})


def each_line(body):
    return f'signal ready; while IFS= read -r line; do echo "$line" >>lines; {body}; done'


def spawn(box, prompt, *flags):
    return box.spawn(prompt, *flags, harness="mytool")


@pytest.mark.parametrize("confirmation", ["signal accepted", "true"])
def test_a_slow_line_reader_gets_each_prompt_and_nothing_else(box, confirmation):
    install(box, each_line(f'sleep 1; {confirmation}; signal done "got $line"'))
    agent = spawn(box, "one")
    box.send(agent, "two")
    assert [box.wait(agent, "--prompt", number) for number in "12"] == ["got one", "got two"]
    assert (box.work / "lines").read_text() == "one\ntwo\n"


def test_a_line_that_was_read_needs_no_accepted(box):
    latch = box.latch()
    install(box, each_line(f"{latch.command}; signal done late"))
    agent = spawn(box, "one")
    box.until_status(agent, state="working")
    latch.open()
    assert box.wait(agent) == "late"


def test_a_line_that_the_terminal_would_cut_is_refused(box):
    install(box, each_line('signal accepted; signal done "${#line}"'))
    agent = spawn(box, "x" * 4095)
    assert box.wait(agent) == "4095"
    assert "prompt: file" in box.ctl("send", "--wait", agent, "x" * 4096, code=1).stderr
    assert box.status(agent)["reason"] == "not_delivered"
    assert box.send(agent, "short", "--wait") == "5"


@pytest.mark.parametrize(("code", "state", "reason"), [(0, "done", None), (3, "failed", "exit_code")])
@pytest.mark.parametrize("prompt", ["paste", "literal"])
def test_a_typed_prompt_can_end_with_the_exit(box, prompt, code, state, reason):
    install(box, f'signal ready; read -r line; echo "got $line"; exit {code}', prompt=prompt, completion="exit")
    agent = spawn(box, "one")
    box.wait(agent, code=None)
    assert (box.status(agent)["state"], box.status(agent)["reason"]) == (state, reason)
    assert box.ctl("result", agent, code=None).stdout == "got one\n"
    assert box.send(agent, "two", "--wait", code=None if code else 0) == "got two"


def test_an_exit_before_the_prompt_is_not_done(box):
    install(box, "echo 'Nothing to do'", completion="exit")
    agent = spawn(box, "one")
    assert "Nothing to do" in box.ctl("wait", agent, code=1).stderr
    assert box.status(agent)["reason"] == "startup"


def test_a_failure_before_ready_is_told(box):
    install(box, "signal failed 'MYTOOL_KEY is not set'; read -r _")
    agent = spawn(box, "one")
    assert "MYTOOL_KEY is not set" in box.ctl("wait", agent, code=1).stderr
    box.until_status(agent, reason="startup", open=False)


def test_ready_ends_a_block_at_start(box):
    latch = box.latch()
    install(box, f"signal blocked --kind login 'Log in'; {latch.command}; " + each_line('signal done "got $line"'))
    agent = spawn(box, "one")
    box.wait(agent, code=3)
    latch.open()
    assert box.wait(agent, "--through-blocked") == "got one"


def test_a_program_that_ignores_its_stop_keys_cannot_answer_the_next_prompt(box):
    latch = box.latch()
    install(box, "trap '' INT; " + each_line(f'{latch.command}; signal done "got $line"'))
    agent = spawn(box, "one")
    latch.reached()
    box.send(agent, "two", "--interrupt")
    box.wait(agent, "--prompt", "1", code=4)
    latch.open()
    assert box.wait(agent, code=1) == ""


def test_a_later_interrupt_also_ends_the_prompt_that_came_with_the_first(box):
    latch = box.latch()
    install(box, "trap '' INT; " + each_line(f'signal accepted; {latch.command}; signal done "got $line"'))
    agent = spawn(box, "one")
    box.until_status(agent, state="working")
    with box.rpc() as client:
        for prompt in ("two", "three"):
            client.call("agent.send", ref=agent, prompt=prompt, interrupt=True)
    box.wait(agent, "--prompt", "1", code=4)
    box.wait(agent, "--prompt", "2", "--timeout", "0", code=4)


def test_an_interrupt_that_the_answer_overtakes_still_cancels_the_queue(box):
    latch = box.latch()
    answer = 'signal accepted; signal done "got $line"; touch $line'
    install(box, each_line(f"[ $line = one ] && {latch.command}; {answer}"))
    agent = spawn(box, "first")
    box.wait(agent)
    box.send(agent, "one")
    box.send(agent, "two")
    latch.reached()
    box.send(agent, "three", "--interrupt")
    box.kill()
    latch.open()
    until((box.work / "one").exists)
    box.start()
    assert box.wait(agent) == "got three"
    assert (box.work / "lines").read_text() == "first\none\nthree\n"


def test_resume_never_asks_a_new_conversation_to_continue(box, standin):
    standin.configure("--deaf", 3)
    agent = standin.spawn("hello")
    until(lambda: "hello" in standin.typed(agent))
    box.ctl("stop", agent)
    box.ctl("resume", agent)
    assert box.wait(agent) == "echo: hello"


@pytest.mark.parametrize("backend", ["tmux", "spawn"])
def test_a_launch_for_each_prompt_with_a_role_file_and_signals(box, backend):
    box.role("terse", "Be terse.")
    install(
        box,
        'signal turn; echo $(cat "$1") $(cat "$2") | signal done; signal done again',
        command=["mytool", "{role_file}", "{prompt_file}"],
        prompt="file",
        role="file",
        completion="signal",
    )
    agent = box.spawn("one", "--backend", backend, harness="mytool", role="terse")
    box.send(agent, "two")
    assert [box.wait(agent, "--prompt", number) for number in "12"] == ["Be terse. one", "Be terse. two"]


def test_a_paused_terminal_holds_up_neither_output_nor_its_end(box):
    latch = box.latch()
    agent = box.spawn(f"{latch.command}; seq 100000")
    latch.reached()
    pane = box.pane(agent)
    box.tmux("send-keys", "-t", pane, "C-s")
    latch.open()
    try:
        assert box.wait(agent, "--timeout", "20s").endswith("\n100000")
    finally:
        box.tmux("send-keys", "-t", pane, "C-q", code=None)
