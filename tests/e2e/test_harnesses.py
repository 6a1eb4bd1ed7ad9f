"""What `subagentctl harnesses` tells about each."""

import re

from support.terminal import Terminal


def test_versions_and_problems(box):
    box.script("pi", "echo 0.9.1")
    box.script("codex", "echo no node >&2; exit 1")
    box.script("launcher", 'test "$*" = "claude --version" && echo "2.0.7 (Claude Code)"')
    box.configure(harnesses={"claude": {"command": ["launcher", "claude"]}, "cmd": {"command": ["absent"]}})
    box.manifest("own", command=[str(box.script("own", "touch asked"))], sigil="◆", color="#0a141e")

    listed = {each["id"]: each for each in box.json("harnesses")}
    installed = [listed[name]["installed_version"] for name in ("claude", "pi", "codex", "own")]
    assert installed == ["2.0.7", "0.9.1", None, None]
    assert not (box.work / "asked").exists()

    table = box.ctl("harnesses")
    assert re.search(r"^π pi +ready +0\.9\.1 +1\.\S+ +native +agent_settled.* headless", table.stdout, re.MULTILINE)
    assert re.search(r"codex +cannot run", table.stdout)
    assert "codex --version: no node" in table.stderr
    assert re.search(r"cmd \(experimental\) +not installed", table.stdout)
    assert "stand-in" in box.ctl("harnesses", "cmd").stdout
    assert 'no harness "nobody"' in box.ctl("harnesses", "nobody", code=2).stderr

    terminal = Terminal(box, "subagentctl", "harnesses", columns=80)
    terminal.finish()
    assert "\x1b[38;2;10;20;30m◆ own" in terminal.raw


def test_a_slow_program_does_not_hold_up_the_daemon(box):
    latch = box.latch()
    box.script("pi", f"{latch.command}; echo 0.9.1")
    box.start()
    listing = box.popen("subagentctl", "harnesses", "pi")
    latch.reached()
    assert box.wait(box.spawn("echo meanwhile")).strip() == "meanwhile"
    latch.open()
    assert re.search(r"installed +0\.9\.1", listing.communicate()[0])
