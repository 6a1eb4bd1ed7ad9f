"""Several agents: slots, order, families and retention."""

import signal

from support import processes, until

SPAWN = "subagentctl spawn --harness shell general"


def test_agents_start_in_order_as_slots_come_free(box):
    box.configure(max_agents=1)
    latch = box.latch()
    box.spawn(latch.command, "--group", "g")
    queued = [box.spawn(f"echo {number} >>order", "--group", "g") for number in range(5)]
    assert {(row["state"], row["reason"]) for row in box.json("list")[1:]} == {("queued", "max_agents")}
    box.ctl("stop", queued[2])
    box.restart()
    latch.open()
    box.ctl("wait", "--group", "g", code=4)
    assert (box.work / "order").read_text().split() == ["0", "1", "3", "4"]


def test_a_blocked_agent_holds_no_slot(box, standin):
    box.configure(max_agents=1)
    blocked = standin.spawn("$ subagentctl signal blocked Really; read -r reply")
    assert box.wait(box.spawn("echo passed")) == "passed"
    assert box.status(blocked)["state"] == "blocked"


def test_a_parent_that_waits_for_its_child_holds_no_slot(box):
    box.configure(max_agents=1)
    parent = box.spawn(f"{SPAWN} 'echo from the child' --wait")
    assert box.wait(parent) == "from the child"
    first, second = box.json("list")
    assert (first["parent"], second["parent"]) == (None, first["id"])


def test_after_waits_for_success_and_follows_failure(box):
    latch = box.latch()
    good, bad = box.spawn(f"{latch.command}; echo made >file"), box.spawn(f"{latch.command}; false")
    follower = box.spawn("cat file", "--after", good)
    doomed = box.spawn("touch ran", "--after", good, "--after", bad)
    assert (box.status(follower)["state"], box.status(follower)["reason"]) == ("queued", "after")
    box.restart()
    latch.open()
    assert box.wait(follower) == "made"
    box.wait(doomed, code=1)
    assert box.status(doomed)["reason"] == "after"
    assert not (box.work / "ran").exists()
    box.spawn("true", "--after", "nobody", code=6)


def test_stop_tree_reaches_grandchildren_and_no_strangers(box):
    latch = box.latch()
    box.script("breed", f'[ "$1" = 0 ] || {SPAWN} "breed $(($1 - 1))"; {latch.command}')
    root, stranger = box.spawn("breed 2"), box.spawn(latch.command)
    latch.reached(4)
    family = [box.status(row["id"])["pid"] for row in box.json("list") if not row["id"].startswith(stranger)]
    box.ctl("stop", "--tree", root)
    assert len(family) == 3
    assert not any(map(processes.alive, family))
    assert sorted(row["state"] for row in box.json("list")) == ["stopped"] * 3 + ["working"]


def test_depth_is_limited(box):
    box.configure(max_depth=2)
    box.script("breed", f"{SPAWN} breed --wait")
    assert "max_depth" in box.wait(box.spawn("breed"), code=1)
    assert len(box.json("list")) == 2


def test_context_comes_before_the_prompt(box, standin):
    notes = box.write("notes.txt", "Some notes.\n")
    assert box.wait(standin.spawn("Task", "--context", notes)) == "echo: Some notes.\n\nTask"

    parent = standin.spawn("The password is swordfish")
    child = box.send(parent, "$ subagentctl spawn --harness standin --inherit-context general 'Sub-task'", "--wait")
    box.wait(child)
    (prompt,) = standin.prompts(child)
    assert "The password is swordfish" in prompt
    assert prompt.endswith("\n\nSub-task")
    standin.spawn("Task", "--inherit-context", code=2)


def test_a_repeated_key_returns_the_first_result(box):
    agent = box.spawn("echo once >>runs", "--key", "k")
    assert box.send(agent, "echo twice >>runs", "--key", "k") == "2"
    box.restart()
    assert box.spawn("echo once >>runs", "--key", "k") == agent
    assert box.send(agent, "echo twice >>runs", "--key", "k") == "2"
    box.wait(agent)
    assert (box.work / "runs").read_text() == "once\ntwice\n"


def test_reload_applies_a_good_file_and_survives_a_broken_one(box):
    box.configure(max_agents=1)
    latch = box.latch()
    agents = [box.spawn(latch.command) for _ in range(3)]
    box.write(box.config_dir / "config.yaml", "max_agents: 3x\n")
    assert "config.yaml:1" in box.ctl("reload", code=2).stderr
    box.daemon.send_signal(signal.SIGHUP)
    assert box.status(agents[1])["state"] == "queued"

    box.configure(max_agents=2)
    box.daemon.send_signal(signal.SIGHUP)
    latch.reached(2)
    assert box.status(agents[2])["state"] == "queued"
    box.configure(max_agents=0)
    box.ctl("reload")
    latch.reached(3)


def test_gc_forgets_only_what_is_closed_and_old(box, standin):
    latch = box.latch()
    old, working, still_open = (
        box.spawn("ln -s $PWD $SUBAGENT_RUNTIME/link"),
        box.spawn(latch.command),
        standin.spawn("hi"),
    )
    kept = box.write("precious", "mine")
    box.ctl("wait", old, still_open)
    directory = box.state_dir / "agents" / box.status(old)["id"]
    assert box.json("gc")["removed"] == []

    box.configure(retention="0")
    box.ctl("reload")
    assert box.json("gc", "--dry-run")["removed"] == [directory.name]
    assert directory.exists()
    assert box.json("gc")["removed"] == [directory.name]
    box.ctl("status", old, code=6)
    until(lambda: not list(box.state_dir.glob(f"*/{directory.name}")) + list(box.runtime_dir.glob(f"{old}*")))
    assert kept.read_text() == "mine"
    assert [row["id"][:8] for row in box.json("list", "--all")] == [working, still_open]


def test_rm_refuses_work_in_progress(box):
    latch = box.latch()
    agent = box.spawn(latch.command)
    latch.reached()
    pid = box.status(agent)["pid"]
    assert "--force" in box.ctl("rm", agent, code=1).stderr
    box.ctl("rm", "--force", agent)
    assert not processes.alive(pid)
    assert box.json("list", "--all") == []
