"""Closing windows harms no other agent."""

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
