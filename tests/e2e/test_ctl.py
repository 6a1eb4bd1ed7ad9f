"""subagentctl as a script uses it: arguments, output and exit statuses."""

import json
import os
import re
import shlex
import signal
import socket

import pytest

from support import PATIENCE

SHELL = ("spawn", "general", "--harness", "shell")
INVOCATION = re.compile(r"""subagentctl ((?:'.*?'|".*?"|[^|&<>)\n'"])*)""")


def test_every_command_has_help_whose_examples_parse(box):
    box.manage_daemon = False
    commands = re.findall(r"^  ([a-z]+)  ", box.ctl("--help").stdout, re.MULTILINE)
    assert {"spawn", "wait", "signal", "shutdown"} <= set(commands)
    for command in commands:
        text = box.ctl("help", command).stdout
        assert text == box.ctl(command, "--help").stdout
        examples = INVOCATION.findall(text.partition("\nExamples\n")[2])
        assert examples, command
        for example in examples:
            name, *words = shlex.split(example)
            box.ctl(name, "--help", *words)
    assert not box.socket.exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["lsit"], 'did you mean "list"?'),
        (["ps"], 'did you mean "list"?'),
        (["wait", "x", "--timeuot", "1s"], "did you mean --timeout?"),
        (["wait", "x", "--timeout", "5"], '--timeout: "5" is not a duration'),
        (["wait", "x", "--timeout"], "--timeout needs a value"),
        (["wait", "x", "--any=1"], "--any takes no value"),
        (["wait", "x", "--prompt", "0"], "--prompt counts from 1"),
        (["wait"], "REF is missing"),
        (["status", "a", "b"], 'unexpected argument "b"'),
        (["spawn", "general"], "PROMPT is missing"),
        (["spawn", "general", " \n"], "the prompt is empty"),
        (["spawn", "general", "fix", "it"], "put PROMPT in quotes"),
        (["spawn", "general", "x", "-f", "file"], "not both"),
        (["spawn", "general", "-f", "absent"], "cannot read absent"),
        (["spawn", "general", "-f", "/dev/zero"], "larger than the limit"),
        (["spawn", "general", "-f", "/bin/sh"], "/bin/sh is"),
        (["spawn", "general", "x", "-C", "absent"], "cannot use absent"),
        (["spawn", "general", "x", "--max-turns", "-1"], '"-1" is not a whole number'),
        (["spawn", "general", "x", "--thinking", "lots"], "not one of off, low, medium, high, xhigh"),
        (["signal", "finished"], "not one of ready"),
        (["signal", "ready"], "not inside an agent"),
    ],
)
def test_bad_usage_is_explained_and_starts_nothing(box, words, message):
    box.manage_daemon = False
    refused = box.ctl(*words, code=2)
    assert message in refused.stderr
    assert refused.stdout == ""
    assert not box.socket.exists()


def test_a_prompt_comes_from_an_argument_a_file_or_stdin(box, standin):
    ref = box.ctl("spawn", "general", "- a list\n- é", "--harness=standin", env={"LANG": "C"}).stdout.strip()
    assert re.fullmatch("[0-9a-f]{8}", ref)
    box.write("saved.md", b"\xef\xbb\xbfone\r\ntwo")
    box.write("notes.md", "notes\n")
    assert box.ctl("send", ref, "--", "--json").stdout == "2\n"
    assert box.json("send", ref, "-f", "saved.md")["prompt"] == 3
    # Node gives its children sockets in place of pipes.
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(b"piped")
        ours.shutdown(socket.SHUT_WR)
        box.ctl("send", ref, "-", "--context", "notes.md", "-w", stdin=theirs)
    *plain, with_context = standin.prompts(ref)
    assert plain == ["- a list\n- é", "--json", "one\ntwo"]
    assert with_context.index("notes") < with_context.index("piped")


def test_an_answer_reaches_a_pipe_exactly(box, standin):
    answer = "\x1b[31mé\x07" + "long é " * 400_000
    box.write("answer", answer)
    ref = standin.spawn("$ cat answer")
    assert box.ctl("wait", ref).stdout == answer
    assert box.json("result", ref)["text"] == answer


def test_signal_keeps_the_end_of_an_endless_answer(box):
    box.manage_daemon = False
    kept = "x" * (8 * 2**20 - 3) + "end"
    box.ctl("signal", "done", input="y" * 1234 + kept, env={"SUBAGENT_RUNTIME": box.work, "SUBAGENT_LAUNCH": 1})
    text = json.loads((box.work / "status.jsonl").read_text())["text"]
    assert text.endswith(kept)
    assert "1234" in text[: -len(kept)]


def test_result_never_gives_an_older_answer(box):
    latch = box.latch()
    ref = box.spawn("echo first")
    box.wait(ref)
    box.send(ref, f"{latch.command}; echo second")
    assert box.ctl("result", ref, code=124).stdout == ""
    assert box.ctl("result", ref, "--prompt", "1").stdout.strip() == "first"
    assert "still running" in box.ctl("wait", ref, "--timeout", "20ms", code=124).stderr
    assert box.wait(ref, "--prompt", "1", "--timeout", "0") == "first"
    latch.open()
    assert box.wait(ref) == "second"


def test_the_status_of_several_is_that_of_the_worst(box, standin):
    latch = box.latch()
    box.spawn("true", "--name", "good")
    box.spawn("exit 9", "--name", "bad")
    box.spawn(latch.command, "--name", "halted")
    standin.spawn("$ subagentctl signal blocked 'Which one?'; read answer", "--name", "asking")
    box.ctl("stop", "halted")

    waited = box.ctl("wait", "asking", "halted", "good", "bad", "absent", code=1)
    assert waited.stdout == "asking blocked\nhalted stopped\ngood done\nbad failed\n"
    assert "Which one?" in waited.stderr
    assert "absent" in waited.stderr
    box.ctl("wait", "asking", "halted", "absent", code=6)
    box.ctl("wait", "asking", "halted", "good", code=4)
    assert [one["state"] for one in box.json("wait", "good", "asking", code=3)] == ["done", "blocked"]
    box.ctl("wait", "asking", "--through-blocked", "--timeout", "20ms", code=124)


def test_a_group_stands_for_its_agents(box):
    latch = box.latch()
    slow, quick = (box.spawn(prompt, "--group", "g") for prompt in (latch.command, "true"))
    other = box.spawn("true")
    assert box.ctl("list", "-q", "--group", "g").stdout.split() == [slow, quick]
    assert box.ctl("wait", "--group", "g", "--any").stdout == f"{quick} done\n"
    assert box.ctl("wait", "--group", "g", "--timeout", "0", code=124).stdout == f"{quick} done\n"
    box.ctl("stop", "--group", "g")
    assert {one["id"][:8] for one in box.json("rm", "--group", "g")} == {slow, quick}
    assert [one["id"][:8] for one in box.json("list", "--all")] == [other]
    box.ctl("wait", "--group", "g", code=6)


def test_list_and_status_show_what_an_agent_does(box, standin):
    latch = box.latch()
    box.wait(box.spawn("true"))
    ref = standin.spawn(f"$ subagentctl signal turn; subagentctl signal tool Bash 'npm test'; {latch.command}")
    box.until_status(ref, tool=bool)
    header, _, row = box.ctl("list").stdout.splitlines()
    assert header.split() == ["ID", "NAME", "ROLE", "HARNESS", "STATE", "DOING", "TURNS", "CONTEXT", "AGE"]
    for title, cell in {"ID": ref, "STATE": "working", "DOING": "Bash: npm test", "TURNS": "1"}.items():
        assert row[header.index(title) :].startswith(cell)
    assert re.search(r"^tool +Bash: npm test$", box.ctl("status", ref).stdout, re.MULTILINE)
    assert box.ctl("list", "--summary").stdout == "1 working, 1 done\n"


def test_logs_go_on_from_a_cursor(box):
    ref = box.spawn("seq 100 102")
    box.wait(ref)
    first = box.json("logs", ref)
    assert "100\n101\n102\n" in first["text"]
    assert box.ctl("logs", ref, "--tail", "1").stdout == "102\n"
    box.send(ref, "seq 200 201", "--wait")
    assert first["text"] + box.ctl("logs", ref, "--from", first["cursor"]).stdout == box.ctl("logs", ref).stdout


def test_events_hide_progress_unless_asked(box, standin):
    latch = box.latch()
    ref = standin.spawn(f"$ {latch.command}; subagentctl signal tool Bash; read answer")
    box.until_status(ref, state="working")
    latch.open()
    box.until_status(ref, tool=bool)
    other = box.spawn("true")

    def types(*words):
        return {json.loads(line)["type"] for line in box.ctl("events", "--json", *words).stdout.splitlines()}

    assert types() == {"agent.state"}
    assert types("--progress") == {"agent.state", "agent.progress"}
    assert other in box.ctl("events").stdout
    assert other not in box.ctl("events", ref).stdout


@pytest.mark.parametrize("words", [["list"], ["events", "-f"]])
def test_a_reader_that_has_gone_causes_no_complaint(box, words):
    reading, writing = os.pipe()
    os.close(reading)
    ended = box.ctl(*words, stdout=writing, code=None, restore_signals=False)
    os.close(writing)
    assert (ended.returncode, ended.stderr) == (128 + signal.SIGPIPE, "")


def test_output_that_cannot_be_written_is_an_error(box):
    with open("/dev/full", "w") as full:
        assert "No space left" in box.ctl(*SHELL, "echo hello", "--wait", stdout=full, code=1).stderr


def test_rpc_relays_requests_until_all_are_answered(box):
    requests = (json.dumps({"jsonrpc": "2.0", "id": number, "method": "daemon.ping"}) for number in range(20_000))
    replies = box.ctl("rpc", input="\n".join(requests), timeout=PATIENCE).stdout.splitlines()
    assert [json.loads(reply)["id"] for reply in replies] == list(range(20_000))
