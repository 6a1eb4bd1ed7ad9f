"""`subagentctl doctor` without systemd. test_service.py has its findings about the service."""

import signal

import pytest


def problems(box, code=0, **options):
    found = box.json("doctor", code=code, **options)
    assert all(bool(finding["fix"]) == (finding["level"] != "ok") for finding in found)
    return {finding["check"]: finding for finding in found if finding["level"] in ("warning", "error")}


@pytest.mark.programs("claude", "codex", "pi")
def test_a_sound_set_up_has_no_problems(box, program):
    box.configure(harness=program.name)
    assert problems(box) == {}
    assert "the tested version" in box.ctl("doctor").stdout


def test_missing_old_broken_and_untested_programs(box):
    assert list(problems(box)) == ["harnesses"]
    box.script("tmux", "echo tmux 3.2a")
    box.script("git", "echo git version 2.9.5")
    box.script("claude", "echo '99.0.1 (Claude Code)'")
    box.script("codex", "echo 'no such module' >&2; exit 1")
    box.manifest("mine", command=["absent"], prompt="file", completion="exit")
    found = problems(box, code=1)
    assert {check: finding["level"] for check, finding in found.items()} == {
        "tmux": "error",
        "git": "warning",
        "claude": "warning",
        "codex": "error",
        "mine": "warning",
    }
    assert "99.0.1" in found["claude"]["message"]
    assert "no such module" in found["codex"]["message"]
    assert "fix: install tmux >= 3.3" in box.ctl("doctor", code=1).stdout


def test_a_misspelt_default_harness(box):
    box.configure(harness="claud")
    assert 'no harness "claud"; did you mean "claude"?' in problems(box, code=1)["harnesses"]["message"]


def test_broken_files_are_named_and_left_as_they_are(box):
    box.wait(box.spawn("true"))
    box.ctl("shutdown", "--all")
    box.daemon.wait()
    database = box.state_dir / "state.db"
    sound = database.read_bytes()
    damaged = box.write(database, sound[:-8192] + b"x" * 8192).read_bytes()
    box.configure(max_agents="3x")
    box.role("bad", max_turns="many")
    found = problems(box, code=1)
    assert 'config.yaml:1: max_agents: "3x"' in found["config"]["message"]
    assert found["roles"]["fix"].endswith("roles/bad.md")
    assert "damaged" in found["database"]["message"]
    assert database.read_bytes() == damaged


def test_a_daemon_that_hangs(box):
    box.start()
    box.daemon.send_signal(signal.SIGSTOP)
    try:
        assert f"kill -9 {box.daemon.pid}" in problems(box, code=1)["socket"]["fix"]
    finally:
        box.daemon.send_signal(signal.SIGCONT)
