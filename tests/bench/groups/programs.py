"""What supervision adds at each end of a prompt, beside the same program started by hand in tmux."""

import json
import statistics
import time
from datetime import datetime
from pathlib import Path

from bench import row
from bench.real import on_each
from support import until
from support.model import Gate, Reply

ROUNDS = 7
# Without it, codex leaves a server running.
BARE_FLAGS = {"codex": ["--no-daemon"]}


def first_request(model, tag, start):
    return (until(lambda: model.asked(tag))[0].time - start) * 1000


def by_hand(box, model, program):
    tag = model.script("Answer.")
    window = ["tmux", "-S", box.root / "bare.sock", "new-window", "-d", "-P", "-F", "#{pane_pid}", "-c", box.work]
    start = time.monotonic()
    box.run(*window, program.name, *BARE_FLAGS.get(program.name, []), "--", f"Question. {tag}")
    elapsed = first_request(model, tag, start)
    box.run(*window[:3], "kill-window", "-t", ":$")
    return elapsed


def end_record(box, agent):
    """When the program told of the end, in ms since the epoch: its Stop hook, end event or last session line."""
    journal = box.state_dir / "agents" / box.status(agent)["id"] / "status.jsonl"
    records = [json.loads(line) for line in journal.read_text().splitlines() if line]
    for record in records:
        if record["event"] == "done" or record.get("payload", {}).get("hook_event_name") == "Stop":
            return record["time"]
    session = next(filter(None, (record.get("payload", {}).get("transcript_path") for record in records)))
    line = next(line for line in Path(session).read_text().splitlines() if '"task_complete"' in line)
    return datetime.fromisoformat(json.loads(line)["timestamp"]).timestamp() * 1000


def supervised(box, model, program):
    gate = Gate()
    tag = model.script(Reply("Answer.", midway=gate))
    start = time.monotonic()
    agent = program.spawn(f"Question. {tag}")
    started = first_request(model, tag, start)
    waiter = box.popen("subagentctl", "wait", agent)
    # As with a real model, the program has finished starting before the answer is complete.
    time.sleep(1.5)
    gate.open()
    assert waiter.wait() == 0
    ended, ended_wall = time.monotonic(), time.time() * 1000
    hook = end_record(box, agent)
    box.ctl("stop", agent)
    return started, (ended - model.asked(tag)[0].answered) * 1000, ended_wall - hook


def measure(box, model, program):
    bare = ["tmux", "-S", box.root / "bare.sock", "-f", "/dev/null"]
    box.run(*bare, "new-session", "-d", "-x", "160", "-y", "48", "sleep", "infinity")
    rounds = []
    for _ in range(ROUNDS + 1):
        alone = by_hand(box, model, program)
        time.sleep(1)
        rounds.append((alone, *supervised(box, model, program)))
    box.run(*bare, "kill-server")
    # The first round fills the program's caches.
    alone, started, last_byte, after_hook = map(statistics.median, zip(*rounds[1:], strict=True))
    label = f"{program.name}: spawn to first request"
    row(label, started, "ms", peers={"by hand": alone}, goal="1.15x", met=started <= 1.15 * alone)
    row(f"{program.name}: last byte to wait returning", last_byte, "ms")
    row(f"{program.name}: its end hook to wait returning", after_hook, "ms", goal="under 25 ms", met=after_hook < 25)


def run():
    on_each(("claude", "codex", "pi"), measure)
