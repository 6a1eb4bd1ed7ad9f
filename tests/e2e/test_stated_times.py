"""The times that the manual states. A long one is tried from both sides by moving the stored times back."""

import contextlib
import sqlite3
import time

import pytest

from support import until
from support.standin import install_light

MINUTE = 60_000
HOUR = 60 * MINUTE
DAY = 24 * HOUR
# Far longer than a daemon takes to start and answer.
MARGIN = MINUTE // 2

both_sides = pytest.mark.parametrize("over", [False, True], ids=["under", "over"])


def backdate(box, statement, limit, over):
    """Restarts the daemon after `statement`, in which ?1 is a time that is just under or over `limit` ago."""
    box.kill()
    then = int(time.time() * 1000) - limit + (-1000 if over else MARGIN)
    with contextlib.closing(sqlite3.connect(box.state_dir / "state.db")) as database, database:
        assert database.execute(statement, [then]).rowcount
    box.start()


def working(box, *flags, then="true"):
    latch = box.latch()
    agent = box.spawn(f"{latch.command}; {then}", *flags, harness=install_light(box))
    latch.reached()
    box.until_status(agent, state="working")
    return agent, latch


def closed(box, *flags):
    agent = box.spawn("true", *flags)
    box.until_status(agent, state="done", open=False)
    return agent


def settled_status(box, agent):
    """A look at the screen takes the daemon through all that was due."""
    box.screen(agent)
    return box.status(agent)


@both_sides
def test_three_restarts_in_five_minutes(box, over):
    agent, latch = working(box, then="[ -e crashed ] || { touch crashed; kill -KILL $$; }")
    backdate(box, "UPDATE agents SET crashes = json_array(?1, ?1, ?1)", 5 * MINUTE, over)
    latch.open()
    if over:
        box.until_status(agent, restarts=1)
    else:
        assert box.until_status(agent, state="failed", reason="crashed")["restarts"] == 0


@both_sides
def test_ten_minutes_without_progress(box, over):
    agent, _ = working(box)
    backdate(box, "UPDATE agents SET progress_at = ?1", 10 * MINUTE, over)
    assert settled_status(box, agent)["reason"] == ("stalled" if over else None)


@both_sides
def test_two_minutes_for_background_shells(box, over):
    agent, _ = working(box)
    backdate(box, "UPDATE agents SET held_at = ?1", 2 * MINUTE, over)
    status = settled_status(box, agent)
    assert (status["state"], status["reason"]) == (("done", None) if over else ("working", "background"))


@both_sides
def test_the_time_limit_of_a_prompt(box, over):
    agent, latch = working(box, "--timeout", "1h")
    backdate(box, "UPDATE agents SET working_since = ?1", HOUR, over)
    if over:
        box.until_status(agent, state="failed", reason="timeout")
    else:
        box.screen(agent)
        latch.open()
        box.wait(agent)


@both_sides
def test_ten_minutes_of_linger(box, over):
    agent = box.spawn("true", harness=install_light(box))
    box.wait(agent)
    backdate(box, "UPDATE agents SET updated_at = ?1, progress_at = ?1", 10 * MINUTE, over)
    if over:
        box.until_status(agent, open=False)
    else:
        pid = settled_status(box, agent)["pid"]
        assert box.send(agent, "echo $$", "--wait") == str(pid)


@both_sides
def test_a_day_in_the_list_and_a_week_of_retention(box, over):
    agent = closed(box)
    backdate(box, "UPDATE agents SET updated_at = ?1", DAY, over)
    assert box.ctl("list", "-q").stdout.split() == ([] if over else [agent])
    backdate(box, "UPDATE agents SET updated_at = ?1", 7 * DAY, over)
    box.ctl("gc")
    assert box.ctl("list", "--all", "-q").stdout.split() == ([] if over else [agent])


@both_sides
def test_a_day_for_keys_and_an_hour_for_events(box, over):
    box.configure(retention="1ms")
    agent = closed(box, "--key", "once")
    backdate(box, "UPDATE events SET time = ?1", HOUR, over)
    backdate(box, "UPDATE keys SET time = ?1", DAY, over)
    box.ctl("gc")
    assert ("no longer kept" in box.ctl("events", "--since", "0").stdout) == over
    assert (box.spawn("true", "--key", "once") != agent) == over


def seconds(action):
    """For the short times. Only that they are not cut short is asserted, which no load can upset."""
    start = time.monotonic()
    action()
    return time.monotonic() - start


def test_two_seconds_from_term_to_kill(box):
    latch = box.latch()
    agent = box.spawn(f"trap '' TERM; {latch.command}")
    latch.reached()
    assert seconds(lambda: box.ctl("stop", agent)) > 1.9
    assert not box.status(agent)["open"]


def test_two_seconds_for_stop_keys(box):
    latch = box.latch()
    deaf = f"trap '' INT; subagentctl signal ready; read -r _; subagentctl signal accepted; {latch.command}"
    box.manifest("deaf", command=["sh", "-c", deaf], resume_command=["true"], prompt="literal", stop_keys=["C-c"])
    agent = box.spawn("work", harness="deaf")
    latch.reached()
    assert seconds(lambda: box.ctl("interrupt", agent)) > 1.9
    box.until_status(agent, state="stopped", open=False)


def test_ten_seconds_for_the_notify_command(box):
    told = box.root / "told"
    box.configure(notify=["sh", "-c", f'[ "$0" = slow ] && exec sleep 600; touch {told}', "{name}"])

    def end_two():
        for name in ("slow", "next"):
            box.wait(box.spawn("true", "--name", name))
        until(told.exists, "the second command to run")

    assert seconds(end_two) > 9.9
