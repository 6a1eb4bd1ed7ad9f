"""subagentctl as a person uses it."""

import signal
import subprocess

import pytest

from support.standin import asking
from support.terminal import Terminal, width


@pytest.fixture
def terminal(box, standin):
    box.start()
    return lambda *words, **options: Terminal(box, "subagentctl", *words, **options)


def test_colour_is_only_for_a_terminal_that_wants_it(box, terminal):
    box.wait(box.spawn("true"))
    coloured, plain = terminal("list"), terminal("list", env={"NO_COLOR": "1"})
    coloured.finish()
    plain.finish()
    assert "\x1b[32mdone" in coloured.raw
    assert "done" in plain.raw
    assert "\x1b" not in plain.raw + box.ctl("list").stdout


def test_a_table_is_aligned_and_fits(box, standin, terminal):
    for tool in ("漢字" * 60, "x" * 150):
        box.until_status(standin.spawn(f"$ subagentctl signal tool Bash {tool}; read answer"), tool=bool)
    for columns in (60, 80, 140):
        lines = terminal("list", columns=columns).finish().splitlines()
        assert len(lines) == 3
        assert max(map(width, lines)) <= columns
        assert len({width(line.rpartition("  ")[0]) for line in lines}) == 1


def test_an_agents_text_cannot_control_the_terminal(box, standin, terminal):
    box.write("hostile", "be\x1b]0;title\x07fore \x1b[2J\x9b2J after")
    ref = standin.spawn("$ cat hostile; exit 1")
    for words, code in [(["wait"], 1), (["status"], 0), (["logs"], 0), (["result", "--json"], 1)]:
        shown = terminal(*words, ref)
        assert "after" in shown.finish(code)
        assert not any(sequence in shown.raw for sequence in ("\x1b]", "\x1b[2J", "\x9b", "\x07"))


def test_a_long_text_shows_no_part_of_an_escape_sequence(box, terminal):
    box.write("coloured", "\x1b[38;2;100;100;100mword\n" * 8000)
    ref = box.spawn("cat coloured")
    box.wait(ref)
    for command in ("wait", "result", "logs"):
        assert set(terminal(command, ref).finish().split()) == {"word"}


def test_a_failure_shows_its_output_once(box, terminal):
    ref = box.spawn("echo $((6 * 7)) problems; exit 1")
    assert "42 problems" in box.wait(ref, code=1)
    assert terminal("result", ref).finish(1).count("42 problems") == 1


def test_progress_shows_the_tool_and_stays_out_of_the_answer(box, terminal):
    latch = box.latch()
    prompt = f"$ subagentctl signal tool Bash 'npm test'; {latch.command}; echo passed"
    shown = terminal("spawn", "general", "--harness", "standin", prompt, "--wait", stdout=subprocess.PIPE)
    shown.expect("working  Bash: npm test")
    latch.open()
    shown.finish()
    assert shown.raw.endswith("\r\x1b[K")
    assert shown.child.stdout.read() == "passed"


def test_ctrl_c_leaves_the_agent_running(box, terminal):
    ref = box.spawn(box.latch().command)
    shown = terminal("wait", ref)
    shown.expect("working")
    shown.type("\x03")
    assert f"{ref} keeps running" in shown.finish(-signal.SIGINT)
    assert box.status(ref)["state"] == "working"


@pytest.mark.parametrize(
    ("kind", "typed", "answer"),
    [
        ("permission", "\nmaybe\ny\n", "allow"),
        ("permission", "No\n", "deny"),
        ("permission", "no, keep it\n", "no, keep it"),
        ("question", "q\n", "q"),
    ],
)
def test_a_request_is_answered_in_place(standin, terminal, kind, typed, answer):
    shown = terminal("wait", standin.spawn(asking(kind, "Drop the table?")))
    shown.expect("Drop the table?")
    shown.type(typed)
    assert shown.finish().endswith(f"got {answer}\n")


def test_keys_typed_ahead_answer_nothing(box, standin, terminal):
    latch = box.latch()
    ref = standin.spawn(f"$ {latch.command}\n" + asking("permission", "Deploy?"))
    shown = terminal("wait", ref)
    shown.expect("working")
    shown.type("yes\n")
    shown.expect("yes\n")
    latch.open()
    shown.expect("Allow?")
    shown.type("q\n")
    assert f"subagentctl answer {ref} allow|deny" in shown.finish(3)
    assert box.status(ref)["state"] == "blocked"


def test_a_request_answered_elsewhere_is_withdrawn(box, standin, terminal):
    latch = box.latch()
    ref = standin.spawn(f"{asking('permission', 'First?')}; {latch.command}\n{asking('question', 'Second?')}")
    shown = terminal("wait", ref)
    shown.expect("First?")
    box.ctl("answer", ref, "deny")
    shown.expect("answered elsewhere")
    latch.open()
    shown.expect("Second?")
    box.restart()
    shown.type("blue\n")
    assert shown.finish().endswith("got deny\ngot blue\n")


def test_attaching_from_a_question_comes_back_to_it(box, standin, terminal):
    ref = standin.spawn(asking("permission", "Deploy?"))
    shown = terminal("wait", ref, env={"TMUX": "/absent,1,0"}, stdout=subprocess.PIPE)
    shown.expect("Allow?")
    shown.type("a\n")
    shown.expect("detaches")
    shown.type("\x02d")
    shown.expect("Allow?", times=2)
    shown.type("y\n")
    shown.finish()
    assert shown.child.stdout.read() == "got allow"


def test_attach_shows_the_window(box, standin, terminal):
    ref = standin.spawn("hello")
    box.wait(ref)
    assert "peek" in box.ctl("attach", ref, code=2).stderr
    shown = terminal("attach", ref, env={"TMUX": "/absent,1,0"})
    shown.expect("echo: hello")
    shown.type("\x02d")
    shown.finish()
    assert box.status(ref)["open"]
