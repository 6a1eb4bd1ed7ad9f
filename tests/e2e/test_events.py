"""The event stream and the notify command."""

import contextlib
import sqlite3

from support import until


def take(client, last):
    events = []
    while not events or events[-1]["seq"] < last:
        events.append(client.notification()["params"])
    return events


def test_states_are_told_in_order_and_numbered_across_a_restart(box, standin):
    agent = standin.spawn("one")
    box.wait(agent)
    box.restart()
    box.send(agent, "$ false", "--wait", code=1)
    with box.rpc() as client:
        events = take(client, client.call("events.subscribe", since=0)["seq"])
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    states = [(event["agent"]["prompt"], event["agent"]["state"]) for event in events if event["type"] == "agent.state"]
    assert states == [(1, "starting"), (1, "working"), (1, "done"), (2, "starting"), (2, "working"), (2, "failed")]


def test_a_subscriber_that_does_not_read_misses_nothing(box):
    box.configure(max_agents=1)
    latch = box.latch()
    box.spawn(latch.command)
    latch.reached()
    with box.rpc() as asleep, box.rpc() as busy:
        start = busy.call("agent.list")["seq"]
        asleep.call("events.subscribe", since=start)
        # Far more than the socket and the daemon's buffer hold together.
        for _ in range(600):
            busy.call("agent.spawn", role="general", harness="shell", prompt="true", cwd=str(box.work), group="g" * 60)
            agent = busy.call("agent.spawn", role="general", harness="shell", prompt="true", cwd=str(box.work))
            busy.call("agent.stop", ref=agent["id"])
        last = busy.call("agent.list", state="lost")["seq"]
        events = take(asleep, last)
        assert [event["seq"] for event in events] == list(range(start + 1, last + 1))
        assert len(events) >= 1800
        busy.call("events.subscribe", since=last - 600)
        assert take(busy, last) == events[-600:]


def test_events_that_are_no_longer_kept_are_disclosed(box):
    box.wait(box.spawn("true"))
    with contextlib.closing(sqlite3.connect(box.state_dir / "state.db")) as database, database:
        (count,) = database.execute("SELECT count(*) FROM events").fetchone()
        database.execute("UPDATE events SET time = 0")
    box.ctl("gc")
    with box.rpc() as client:
        gap, newest = take(client, client.call("events.subscribe", since=0)["seq"])
    assert (gap["type"], gap["missed"], newest["seq"]) == ("events.gap", count - 1, count)


def test_the_events_of_one_agent_end_with_its_last_or_with_a_gap(box):
    first, second = (box.spawn("true") for _ in range(2))
    for agent in (first, second):
        box.until_status(agent, state="done", open=False)
    box.wait(box.spawn("true"))
    everything = box.ctl("events").stdout.splitlines()
    own = [line for line in everything if first[:8] in line]
    assert own and box.ctl("events", first).stdout.splitlines() == own
    assert box.ctl("events", first, "--since", own[-1].split()[0]).stdout == ""
    with contextlib.closing(sqlite3.connect(box.state_dir / "state.db")) as database, database:
        database.execute("UPDATE events SET time = 0")
    box.ctl("gc")
    assert box.ctl("events", first).stdout == ""
    assert "no longer kept" in box.ctl("events", first, "--since", "0").stdout


def test_notify_runs_for_done_failed_and_blocked(box, standin):
    told = box.write("told", "")
    box.configure(notify=["sh", "-c", f'echo "$0|$1" >>{told}', "{name}", "{state}"])
    box.wait(box.spawn("true", "--name", "$(touch x) {state}"))
    box.wait(box.spawn("false", "--name", "bad"), code=1)
    stopped = box.spawn("sleep 60")
    box.ctl("stop", stopped)
    box.wait(standin.spawn("$ subagentctl signal blocked Really; read -r reply", "--name", "asker"), code=3)
    until(lambda: "asker" in told.read_text())
    assert told.read_text().splitlines() == ["$(touch x) {state}|done", "bad|failed", "asker|blocked"]
