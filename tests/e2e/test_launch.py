"""A program starts where and how the client meant, takes its secrets with it, and leaves nothing behind."""

import os
import signal

import pytest

from support import processes, until
from support.trees import tree_of


def test_a_program_that_fails_at_start_is_reported_and_not_restarted(box):
    box.script("broken", "echo >>launches; echo 'libfoo.so: cannot open shared object file' >&2; exit 127")
    box.manifest("broken", command=["broken"], resume_command=["broken"], prompt="paste", completion="signal")
    agent = box.spawn("hello", harness="broken")
    box.wait(agent, code=1)
    status = box.status(agent)
    assert (status["state"], status["restarts"], status["open"]) == ("failed", 0, False)
    assert "127" in status["message"]
    assert "libfoo.so: cannot open" in status["message"]
    box.ctl("rm", agent)
    assert box.json("list", "--all") == []
    assert (box.work / "launches").read_text() == "\n"


def test_the_users_tmux_configuration_has_no_effect(box, standin):
    options = ["base-index 1", "renumber-windows on", "destroy-unattached on", "exit-unattached on"]
    shell = box.script("odd-shell", f"touch {box.work}/shell-ran; exit 1")
    text = "".join(f"set -g {option}\n" for option in [*options, f"default-shell {shell}"])
    for name in (".tmux.conf", ".config/tmux/tmux.conf"):
        box.write(box.home / name, f"{text}run-shell 'touch {box.work}/conf-ran'\n")
    box.env["SHELL"] = str(shell)
    first, second = standin.spawn("one"), standin.spawn("two")
    assert (box.wait(first), box.wait(second)) == ("echo: one", "echo: two")
    box.ctl("stop", first)
    assert box.send(second, "three", "--wait") == "echo: three"
    assert list(box.work.iterdir()) == []


@pytest.mark.parametrize("name", ['it\'s a "dir" #(touch x) $(touch x) #{pane_id};', "-é\n日本\\"])
def test_the_directorys_name_is_text(box, standin, name):
    directory = box.work / name
    directory.mkdir()
    agent = standin.spawn("#(touch x) $ hello", "-C", directory, "--description", "#(touch x)")
    box.wait(agent)
    assert standin.launches(agent)[0]["cwd"] == box.status(agent)["cwd"] == str(directory)
    assert list(box.root.rglob("x")) == []


def test_a_directory_and_an_environment_need_not_be_utf8(box):
    latin = os.fsdecode(b"caf\xe9")
    (box.work / latin).mkdir()
    agent = box.spawn('printf %s "$WORD" >word; pwd', cwd=box.work / latin, env={"WORD": latin})
    assert box.wait(agent).endswith("/caf\ufffd")
    assert (box.work / latin / "word").read_bytes() == b"caf\xe9"
    # Replies stay valid JSON all the same.
    assert box.status(agent)["cwd"].endswith("/caf\ufffd")
    assert len(box.json("list")) == 1


def test_a_program_inherits_no_descriptor_or_signal_setting(box):
    box.start("sh", "-c", 'trap "" HUP INT QUIT; exec "$0" 7</dev/null')
    # The fourth descriptor is the directory that ls reads.
    assert box.wait(box.spawn("ls /proc/self/fd")).split() == ["0", "1", "2", "3"]
    _, blocked, _, ignored = box.wait(box.spawn("grep -E '^Sig(Blk|Ign)' /proc/self/status")).split()
    as_in_any_pane = 1 << signal.SIGTTIN - 1 | 1 << signal.SIGTTOU - 1
    assert (int(blocked, 16), int(ignored, 16) & ~as_in_any_pane) == (0, 0)


def test_a_missing_directory_is_refused(box):
    refusal = box.ctl("spawn", "--harness", "shell", "-C", "nowhere", "general", "pwd", code=2)
    assert "nowhere" in refusal.stderr
    assert box.json("list", "--all") == []


def test_the_program_is_looked_up_on_the_clients_path(box):
    box.manifest("mine", command=["only-mine", "{prompt_file}"], prompt="file", completion="exit", role="none")
    program = box.write(box.home / "private/only-mine", "#!/bin/sh\necho found\n", 0o755)
    path = f"{program.parent}:{box.env['PATH']}"
    assert box.wait(box.spawn("hello", harness="mine", env={"PATH": path})) == "found"

    refusal = box.ctl("spawn", "--harness", "mine", "general", "hello", env={"PATH": "/opt/nothing:/usr/bin"}, code=2)
    assert "only-mine" in refusal.stderr
    assert "/opt/nothing:/usr/bin" in refusal.stderr
    assert len(box.json("list", "--all")) == 1


@pytest.mark.parametrize("harness", ["claude", "codex", "pi"])
def test_a_program_that_is_not_installed_is_named(box, harness):
    refusal = box.ctl("spawn", "--harness", harness, "general", "hello", env={"PATH": box.bin}, code=2)
    assert harness in refusal.stderr
    assert str(box.bin) in refusal.stderr
    assert box.json("list", "--all") == []


def test_marks_of_the_clients_surroundings_are_dropped(box, standin):
    marks = {"CLAUDECODE": "1", "TMUX": f"{box.root}/other.sock,1,0", "TMUX_PANE": "%999", "INVOCATION_ID": "abc"}
    box.start(env={"ONLY_THE_DAEMONS": "1"})
    agent = standin.spawn("hello", "-e", "ADDED=a=b c", env={**marks, "KEPT": "two\nlines"})
    assert box.wait(agent) == "echo: hello"
    environment = standin.launches(agent)[0]["environment"]
    assert not environment.items() & marks.items()
    assert "ONLY_THE_DAEMONS" not in environment
    assert (environment["KEPT"], environment["ADDED"]) == ("two\nlines", "a=b c")


@pytest.mark.parametrize("daemon_started_by_client", [False, True])
def test_a_secret_reaches_its_agent_and_nothing_else(box, standin, daemon_started_by_client):
    box.manage_daemon = not daemon_started_by_client
    keeper = standin.spawn("hello", "-e", "OTHER=canary-two", env={"TOKEN": "canary-one"})
    stranger = standin.spawn("hello")
    box.ctl("wait", keeper, stranger)
    environment = standin.launches(keeper)[0]["environment"]
    assert (environment["TOKEN"], environment["OTHER"]) == ("canary-one", "canary-two")

    assert "canary" not in str(standin.launches(stranger))
    assert "canary" not in str([processes.argv(pid) for pid in box.pids()])
    assert "canary" not in box.tmux("show-environment", "-g") + box.ctl("status", "--json", keeper).stdout
    for path in filter(lambda path: path.is_file(), [box.log, *box.state_dir.rglob("*")]):
        assert b"canary" not in path.read_bytes(), path


@pytest.mark.programs("claude", "codex", "pi")
def test_settings_with_a_syntax_error_stay_as_they_are(box, program):
    name = {"claude": ".claude/settings.json", "codex": ".codex/config.toml", "pi": ".pi/agent/settings.json"}
    broken = b'{"theme": "dark",, \r\n'
    settings = box.write(box.home / name[program.name], broken)
    agent = program.spawn("Hello.")
    assert box.ctl("wait", agent, code=None).returncode in (0, 1, 3)
    box.ctl("stop", agent)
    assert settings.read_bytes() == broken


def test_stop_ends_a_stubborn_orphan_and_not_its_twin(box, standin):
    box.script("stubborn", "trap '' HUP TERM; echo $$ >\"$PID_FILE\"; exec sleep 600")
    twin = box.popen("stubborn", env={"PID_FILE": "twin"})
    agent = standin.spawn("$ (PID_FILE=orphan setsid stubborn >/dev/null 2>&1 &)")
    box.wait(agent)
    pid_file = box.work / "orphan"
    orphan = int(until(lambda: pid_file.exists() and pid_file.read_text(), "the orphan to start"))
    assert processes.alive(orphan)
    box.ctl("stop", agent)
    box.until_status(agent, open=False)
    assert not processes.alive(orphan)
    assert twin.poll() is None


def test_the_last_words_of_a_program_that_exits_at_once_are_never_missed(box):
    box.configure(max_agents=0)
    box.script("hasty", 'seq 3000; echo "last of $SUBAGENT_ID"; exit 1')
    box.manifest("hasty", command=["hasty"])
    agents = [box.spawn("work", harness="hasty") for _ in range(20)]
    box.ctl("wait", *agents, code=1)
    assert [row["id"] for row in box.json("list") if not row["message"].endswith(f"last of {row['id']}")] == []


@pytest.mark.parametrize(("daemons", "callers"), [(0o022, 0o077), (0o077, 0o002)])
def test_files_are_made_with_the_callers_umask(box, daemons, callers):
    box.repo()
    box.configure(repos={str(box.work): {"setup": "touch by-setup"}})
    box.start(umask=daemons)
    script = "umask; env | grep -i umask=; touch made"
    for flags in (["--backend", "spawn"], ["--worktree"]):
        agent = box.spawn(script, *flags, umask=callers)
        assert box.wait(agent) == f"{callers:04o}"
    for command in (["exec"], ["run", "--wait"]):
        assert box.ctl(*command, "--", script, umask=callers).stdout == f"{callers:04o}\n"

    tree = tree_of(box, agent)
    assert {(tree / name).stat().st_mode & 0o777 for name in ("README", "by-setup", "made")} == {0o666 & ~callers}
    (box.work / "made").unlink()
    box.ctl("merge", agent, umask=0o027)
    assert (box.work / "made").stat().st_mode & 0o777 == 0o640
