"""The dashboard, driven in a tmux of the user's own."""

import contextlib
import signal
import sqlite3
import time
from pathlib import Path

import pytest

from support import BUILD, processes, until
from support.model import Reply
from support.standin import asking
from support.terminal import width


class Top:
    def __init__(self, box, *words, columns=80, rows=24, env=None):
        self.box = box
        self.socket = box.root / "user-tmux.sock"
        self.ended = box.root / "top-status"
        script = f'subagentctl top "$@"; echo $? >{self.ended}; exec cat'
        size = ("-x", columns, "-y", rows)
        self.tmux("-f", "/dev/null", "-u", "new-session", "-d", *size, "sh", "-c", script, "sh", *words, env=env)
        self.expect("subagentd", "q quit")

    def tmux(self, *args, **options):
        return self.box.run("tmux", "-S", self.socket, *args, **options).stdout

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def until(self, condition):
        try:
            return until(lambda: condition(screen := self.screen()) and screen)
        except TimeoutError:
            raise AssertionError(f"it never came to that:\n{self.screen()}") from None

    def expect(self, *texts, without=()):
        return self.until(lambda screen: all(t in screen for t in texts) and not any(t in screen for t in without))

    def selects(self, name):
        return self.until(lambda screen: any(line.startswith("▌") and name in line for line in screen.splitlines()))

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def paste(self, text):
        self.tmux("load-buffer", "-", ";", "paste-buffer", "-p", input=text)

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    @property
    def pid(self):
        shell = int(self.tmux("display", "-p", "#{pane_pid}"))
        return next(pid for pid in processes.descendants(shell) if "dashboard" in str(processes.argv(pid)))

    def status(self):
        return int(until(lambda: self.ended.exists() and self.ended.read_text()))


@pytest.fixture
def dashboard(box, standin):
    """Opens it. At the end it must still be running, and end cleanly on SIGTERM."""
    opened = []

    def start(*words, **options):
        box.ctl("list")
        opened.append(Top(box, *words, **options))
        return opened[0]

    yield start
    try:
        for top in opened:
            if not top.ended.exists():
                box.run("kill", top.pid)
            assert top.status() == 0
    finally:
        box.run("tmux", "-S", box.root / "user-tmux.sock", "kill-server", code=None)


def test_it_groups_everything_and_follows_changes(box, standin, dashboard):
    top = dashboard(rows=40)
    top.expect("No agents or jobs")
    latch = box.latch()
    box.wait(box.spawn("echo the answer", "--name", "ended"))
    top.expect("the answer")
    box.spawn("exit 3", "--name", "broken")
    standin.spawn(f"$ subagentctl signal tool Bash make; {latch.command}", "--name", "busy", "--group", "night")
    box.ctl("run", "--name", "chore", "echo chore output; exit 2")
    standin.spawn(asking("question", "Which port?"), "--name", "curious")
    screen = top.expect("1 blocked  1 working  1 done  1 finished  1 failed", "Bash: make", "exit 2", "has a question")
    order = ["Needs you", "curious", "Group night", "busy", "To review", "broken", "Jobs", "chore", "Ended", "$ ended"]
    assert sorted(order, key=screen.index) == order
    top.press("j")
    top.selects("busy")
    latch.open()
    top.expect("2 done", without=["working"])
    top.selects("busy")
    top.type("/CHORE job\r")
    top.expect("─ » chore output", "\n chore output", without=["curious"])
    top.press("D", "y")
    top.expect("Nothing matches")
    top.press("Escape")
    top.expect("curious")
    top.press("?")
    top.expect("Merge its changes", "Spawn an agent")
    top.press("q", "q")
    assert top.status() == 0
    assert box.json("jobs") == []


def test_spawn_send_diff_merge(box, dashboard):
    box.repo()
    box.configure(harness="shell")
    top = dashboard()
    top.press("n", "Tab")
    top.expect("New implementer:")
    top.paste("echo one >notes\necho writt")
    top.type("enn\x7f\r")
    top.expect("+1 -0", "\n written")
    top.press("s")
    top.type("echo two >>notes\r")
    top.expect("Sent as prompt 2", "+2 -0")
    top.press("d")
    top.expect("+++ b/notes", "+one", "+two")
    top.press("m")
    top.expect("Merge echo-one")
    box.write("notes", "mine\n")
    top.press("y")
    top.expect("conflicts with your uncommitted files", "notes")
    (box.work / "notes").unlink()
    top.press("m", "y")
    top.expect("Merged into main", without=["To review"])
    assert (box.work / "notes").read_text() == "one\ntwo\n"


def test_a_failure_shows_its_output_once(box, dashboard):
    box.wait(box.spawn("echo no such module; exit 3"), code=1)
    assert dashboard().expect("\n exited with status 3:\n").count("\n no such module") == 1


def test_a_refusal_is_shown_and_the_text_is_kept(box, dashboard):
    top = dashboard()
    top.press("n")
    top.type("echo kept\r")
    top.expect("installed")
    top.press("n", "BTab", "BTab", "Up")
    top.expect("New general on shell: echo kept")
    top.press("Enter")
    top.expect("\n kept")


def test_keys_that_start_with_escape_stay_in_the_text(box, standin, dashboard):
    ref = standin.spawn("first")
    box.wait(ref)
    top = dashboard()
    top.type("sone two three")
    top.press("M-b", "M-b", "M-d", "M-f", "M-BSpace", "M-x", "M-Enter")
    top.type("\x1b[27;2;13~\x1b[99Dyes")
    top.paste("\x1b[31m red\x1b")
    top.press("Enter")
    top.expect("Sent as prompt 2")
    box.wait(ref)
    assert standin.prompts(ref)[-1] == "one  \nyes red"


def test_a_long_question_and_a_long_log_can_be_read(box, standin, dashboard):
    box.until_status(standin.spawn(asking("question", "$(seq 30; echo Which?)")), state="blocked")
    box.ctl("run", "--wait", "echo opening; seq 1000")
    top = dashboard()
    top.type("ami")
    top.expect(": mi", without=["\n Which?"])
    top.press("NPage")
    top.expect(": mi", "\n Which?")
    top.type("ne\r")
    top.expect("got mine")
    top.type("/job\rl")
    top.expect("/1001")
    top.press("g")
    top.expect("\n opening")


@pytest.mark.parametrize("first", [1, 0])
def test_a_log_shows_its_last_2000_lines(box, dashboard, first):
    box.ctl("run", "--wait", f"seq -f line%04g {first} 2000")
    top = dashboard()
    top.expect("line2000")
    top.press("l")
    top.expect("/2000")
    top.press("g")
    top.expect("line0001", without=["line0000"])


def test_answers_reach_only_the_request_that_was_shown(box, standin, dashboard):
    long = "Bash: rm two" + " and more" * 140 + " last"
    first = standin.spawn(asking("permission", "Bash: rm one") + "\n" + asking("permission", long))
    box.until_status(first, state="blocked")
    second = standin.spawn(asking("question", "Which port?"))
    top = dashboard()
    top.expect("2 blocked", "asks for permission")
    top.press("a")
    top.expect("y allow")
    box.ctl("answer", first, "deny")
    top.expect("rm two")
    top.press("y")
    top.expect("no longer pending")
    top.paste("ayxy")
    top.expect("rm two", without=["last"])
    top.press("a")
    top.expect("last", "y allow")
    top.press("y")
    assert box.wait(first, "--through-blocked") == "got deny\ngot allow"
    top.expect("has a question")
    top.type("a8080\r")
    assert box.wait(second, "--through-blocked") == "got 8080"


def test_attach_come_back_interrupt_and_stop(box, standin, dashboard):
    latch = box.latch()
    ref = standin.spawn(f"$ {latch.command}; echo meanwhile >/dev/tty; read never", "--name", "slow")
    top = dashboard()
    top.expect("slow screen", "working")
    latch.open()
    top.expect("\n meanwhile")
    top.press("Enter")
    top.expect("detaches", without=["q quit"])
    top.press("C-b", "d")
    top.expect("q quit")
    top.press("x", "n", "m")
    top.expect("m is for a finished agent")
    top.press("x", "y")
    box.until_status(ref, state="stopped", open=False)
    top.press("r")
    box.until_status(ref, prompt=2)


@pytest.mark.programs("pi")
def test_a_real_program_shows_its_turns_and_context(box, model, program, dashboard):
    tag = model.script(Reply(tools=[program.shell(box.latch().command)], input_tokens=64000))
    ref = program.spawn(f"Run it. {tag}", "--permissions", "bypass", "--name", "real")
    status = box.until_status(ref, tool=bool, context_tokens=bool)
    top = dashboard()
    share = round(100 * status["context_tokens"] / status["context_window"])
    top.expect("π real", "bash: ", "    1 ━", f"{share}%")
    assert "\x1b[38;5;109mπ" in top.screen("-e")
    top.press("i")
    top.expect("interrupted")
    top.press("l")
    top.expect("real conversation", "Run it.")


def test_a_context_of_unknown_size_is_a_count(box, dashboard):
    box.wait(box.spawn("true"))
    box.kill(signal.SIGTERM)
    with contextlib.closing(sqlite3.connect(box.state_dir / "state.db")) as database, database:
        database.execute("UPDATE agents SET context_tokens = 62000")
    box.start()
    dashboard().expect("CONTEXT", "     62k", without=["━", "%"])


def test_any_size_and_wide_characters(box, standin, dashboard):
    for name, tool in [("漢字" * 12, "x" * 150), ("plain", "漢字" * 60)]:
        box.until_status(standin.spawn(f"$ subagentctl signal tool Bash {tool}; read x", "--name", name), tool=bool)
    top = dashboard(env={"NO_COLOR": "1", "LANG": "C"})
    top.press("s")
    top.type("漢" * 100 + "end")
    for columns, rows in [(81, 24), (1, 1), (200, 50), (7, 3), (60, 10), (80, 24)]:
        top.resize(columns, rows)
        if columns < 60:
            continue

        def fits(screen, edge=columns - 1 if columns < 170 else 118):
            ends = [width(line[: line.index(" now") + 4]) for line in screen.splitlines() if " now" in line]
            return ends == [edge, edge] and "漢end" in screen

        top.until(fits)
    coloured = top.screen("-e")
    assert "7m" in coloured
    assert not any(f"\x1b[{code}" in coloured for code in (31, 32, 33, 36, 38, 48))


def test_five_hundred_rows(box, dashboard):
    gate = box.spawn(box.latch().command, "--name", "gate")
    with box.rpc() as client:
        settings = {"role": "general", "harness": "shell", "prompt": "true", "cwd": str(box.work), "after": [gate]}
        for number in range(500):
            client.call("agent.spawn", name=f"row-{number:03}", **settings)
    top = dashboard()
    top.expect("1 working  500 queued")
    top.press("G")
    top.expect("▐\n─ $ row-")
    top.type("/row-250\r")
    top.selects("row-250")
    top.press("Escape")
    top.expect("row-249")
    top.press("g")
    top.selects("gate")


def test_it_outlasts_the_daemon_and_then_sleeps(box, standin, dashboard):
    latch = box.latch()
    box.until_status(standin.spawn(f"$ {latch.command}; echo finished alone"), state="working")
    top = dashboard()
    box.kill()
    top.expect("The daemon has gone", "working")
    latch.open()
    box.start()
    top.expect("1 done", "\n finished alone")

    def switches(path=Path(f"/proc/{top.pid}/status")):
        return [line for line in path.read_text().splitlines() if "ctxt_switches" in line]

    def sleeps():
        before = switches()
        time.sleep(1.5)
        return switches() == before

    until(sleeps, "the dashboard to sleep", timeout=10)
    box.kill(signal.SIGTERM)
    top.expect("The daemon has gone")
    assert not box.answers()
    top.press("S")
    top.expect("1 done")


def test_an_agents_text_stays_text(box, dashboard):
    box.repo()
    box.write(box.root / "hostile", "be\x1b]2;stolen\x07fo\x1b[2J\x1b[41mre\u202e\x9b\r\x08 %s%n after\n")
    cat = f"cat {box.root}/hostile"
    box.wait(box.spawn(f"{cat}; {cat} >file", "--worktree"))
    top = dashboard()
    for keys, shown in [([], "\n before %s%n after"), (["l"], "conversation"), (["d"], "+before %s%n after")]:
        top.press(*keys, "C-l")
        top.expect(shown, "before %s%n after")
        assert "\x1b[41m" not in top.screen("-e")
    box.ctl("run", f"{cat} # \x1b]2;stolen\x07")
    top.type("q/job\r")
    top.expect(" output", "\n before %s%n after")
    assert "stolen" not in top.tmux("display", "-p", "#{pane_title}")


def test_it_needs_a_terminal_and_alone_loads_curses(box):
    assert "needs a terminal" in box.ctl("top", code=2).stderr
    assert "curses" in box.run("ldd", BUILD / "libexec/subagentd/dashboard").stdout
    assert "curses" not in box.run("ldd", BUILD / "bin/subagentctl").stdout
