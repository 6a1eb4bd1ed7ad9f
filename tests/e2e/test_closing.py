"""Closing windows and deleting files harms no other agent."""

import os
import uuid

from support import processes, until


def test_a_group_that_ends_all_at_once_leaves_the_others_running(box):
    staying, leaving = box.latch(), box.latch()
    bystander = box.spawn(f"{staying.command}; echo unharmed")
    group = [box.spawn(leaving.command, "--group", "night") for _ in range(3)]
    pids = [box.until_status(agent, pid=bool)["pid"] for agent in group]
    runners = [int(processes.status(pid)["PPid"]) for pid in pids]
    # The next daemon finds them all ended, and closes their windows in one go.
    box.kill()
    leaving.open()
    until(lambda: not any(map(processes.alive, runners)), "the group to end")
    box.start()
    until(lambda: "night" not in box.tmux("list-sessions"), "the group's session to go")
    staying.open()
    assert box.wait(bystander) == "unharmed"


def test_a_window_that_dies_just_after_a_new_daemon_has_looked_is_closed(box):
    bystander, leaving, listed = box.latch(), box.latch(), box.latch()
    box.spawn(bystander.command)
    bystander.reached()
    ended = box.spawn("true")
    box.wait(ended)
    directory = box.state_dir / "agents" / box.until_status(ended, open=False)["id"]
    box.kill()

    # It stands for a runner whose exit was stored. The hook holds tmux's commands after a listing shows it alive.
    runner = ["sh", "-c", leaving.command, directory]
    pane = box.tmux("new-session", "-d", "-s", "late", "-P", "-F", "#{pane_id}", *runner).strip()
    box.tmux("set-hook", "-g", "after-list-panes", f"run-shell {box.script('hold', listed.command)}")
    box.start()
    listed.reached()
    leaving.open()
    until(lambda: box.tmux("display", "-p", "-t", pane, "#{pane_dead}") == "1\n", "the pane to die")
    listed.open()
    until(lambda: "late" not in box.tmux("list-sessions"), "the dead window to be closed")


def test_gc_removes_what_a_killed_spawn_or_removal_left_and_nothing_else(box):
    kept, removed = (box.status(box.spawn("true"))["id"] for _ in range(2))
    box.wait(removed)
    box.ctl("rm", removed)
    unspawned, unknown = str(uuid.uuid4()), str(uuid.uuid4())
    for agent, name in {unspawned: "role.md", removed: "status.jsonl", unknown: "status.jsonl"}.items():
        box.write(box.state_dir / "agents" / agent / name, "")
        box.write(box.runtime_dir / f"{agent}.env", "TOKEN=secret")
    draft = box.write(box.runtime_dir / f"{kept}.launch-1.4021~", "TOKEN=secret")
    box.ctl("gc", "--dry-run")
    assert len(list(box.state_dir.glob("agents/*"))) == 4
    box.ctl("gc")
    assert {path.name for path in box.state_dir.glob("agents/*")} == {kept, unknown}
    assert {path.stem for path in box.runtime_dir.glob("*.env")} == {kept, unknown}
    assert not draft.exists()


def test_a_removed_agents_read_only_directories_are_deleted(box):
    box.start(*(["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.getuid() == 0 else []))
    kept = box.work / "kept"
    kept.mkdir(mode=0o500)
    fill = f"mkdir -p cache/module && touch cache/module/file && ln -s {kept} cache && chmod 555 cache/module cache"
    agent = box.spawn(f'cd "$SUBAGENT_RUNTIME" && {fill}')
    box.wait(agent)
    box.ctl("rm", agent)
    until(lambda: not list(box.state_dir.glob("trash/*")), "the trash to be emptied")
    assert kept.stat().st_mode & 0o777 == 0o500
