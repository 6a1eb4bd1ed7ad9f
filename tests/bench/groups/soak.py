"""Twenty minutes of mixed work, rude clients and kills, after which nothing has grown."""

import contextlib
import os
import random
import sqlite3
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import row
from bench.habits import HABITS, User, follow_slowly
from support import processes, until
from support.box import Box
from support.standin import install_light

ONLY_WHEN_NAMED = True

ROUNDS = 15
ROUNDS_WITH_KILLS = 5
# The last daemon fills its caches in these, and is measured against the end of them.
ROUNDS_TO_WARM_UP = 3
USERS = 4
PAUSE = 0.5
SECONDS_BETWEEN_KILLS = 3

# By how much each figure may grow. Pages that malloc has partly in use swing by a quarter of a MiB between rounds.
SLACK = {"memory": 512}
UNITS = {"memory": "KiB", "database": "KiB", "disk": "KiB"}


def configure(box, retention):
    box.configure(max_agents=USERS - 1, linger="2s", retention=retention)
    box.ctl("reload")


def live(user, going):
    episodes = Counter()
    try:
        while going.is_set():
            [habit] = user.rng.choices(list(HABITS), list(HABITS.values()))
            habit(user)
            episodes[habit.__name__.replace("_", " ")] += 1
            time.sleep(user.rng.expovariate(1 / PAUSE))
    finally:
        going.clear()
    return episodes


def work(box, harnesses, rng, seconds, kills):
    """One round. Returns how often each thing happened."""
    watcher, *users = (User(box, harnesses, random.Random(rng.random())) for _ in range(USERS + 1))
    going, tally, end = threading.Event(), Counter(), time.monotonic() + seconds
    ran = box.write(box.root / "ran", "")
    going.set()
    with ThreadPoolExecutor(USERS + 1) as pool:
        events = pool.submit(follow_slowly, watcher, going)
        lives = [pool.submit(live, user, going) for user in users]
        try:
            while going.is_set() and (left := end - time.monotonic()) > 0:
                time.sleep(min(left, rng.expovariate(1 / SECONDS_BETWEEN_KILLS)))
                assert box.daemon.poll() is None, "the daemon died by itself"
                if kills:
                    box.restart()
                    tally["kills"] += 1
        finally:
            going.clear()
    tokens = [token for user in users for token in user.tokens]
    tally = sum((each.result() for each in lives), tally)
    assert sorted(ran.read_text().split()) == sorted(tokens), "something ran twice, or not at all"
    return tally + Counter({"commands that ran once": len(tokens), "events seen in order": events.result()})


def collect(box):
    until(lambda: not any(item.get("open") for item in box.json("list", "--all")), "every program to close")
    configure(box, "1ms")
    until(lambda: box.ctl("gc") and not box.json("list", "--all"), "gc to remove everything")
    until(lambda: not list(box.state_dir.glob("trash/*")), "the trash to be emptied")
    configure(box, "1d")


def database_size(box):
    """Without the events and the keys of requests, which outlive any retention by an hour and by a day."""
    with contextlib.closing(sqlite3.connect(f"file:{box.state_dir}/state.db?mode=ro", uri=True)) as database:
        query = """SELECT sum(pgsize) + (SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size)
                   FROM dbstat JOIN sqlite_schema USING (name) WHERE tbl_name NOT IN ('events', 'keys')"""
        return database.execute(query).fetchone()[0]


def measure(box):
    """With the daemon at rest, so that the last client's descriptor and the last child do not count."""
    time.sleep(1)
    daemon = Path(f"/proc/{box.daemon.pid}")
    descriptors = [path.read_text() for path in (daemon / "fdinfo").iterdir()]
    paths = [path for top in (box.home, box.runtime_dir, box.root / "tmp") for path in top.rglob("*")]
    paths = [path for path in paths if not path.name.startswith("state.db")]
    return {
        "memory": int(processes.status(box.daemon.pid)["RssAnon"].split()[0]),
        "descriptors": len(descriptors),
        "watches": sum(text.count("inotify wd:") for text in descriptors),
        "windows": len(box.tmux("list-windows", "-a").splitlines()),
        "processes": len(box.pids()),
        "files": len(paths),
        "disk": sum(path.lstat().st_size for path in paths if path.is_file()) // 1024,
        "database": database_size(box) // 1024,
    }


def run():
    rng = random.Random(int(os.environ.get("SEED", "1")))
    seconds = float(os.environ.get("MINUTES", "20")) * 60
    tally, samples, start = Counter(), [], time.monotonic()
    with Box() as box:
        box.repo()
        harnesses = [install_light(box), "shell"]
        configure(box, "1d")
        for number in range(1, ROUNDS + 1):
            left = max(start + seconds * number / ROUNDS - time.monotonic(), 1)
            try:
                tally += work(box, harnesses, rng, left, kills=number <= ROUNDS_WITH_KILLS)
                collect(box)
                samples.append(measure(box))
            except Exception:
                print(box.describe())
                raise
            print(
                f"  round {number:>2}:", ", ".join(f"{key} {value}" for key, value in samples[-1].items()), flush=True
            )
        row("database with its events and keys", (box.state_dir / "state.db").stat().st_size // 1024, "KiB")
    for name, count in sorted(tally.items()):
        row(name, count)
    for name, value in samples[-1].items():
        # Only memory starts afresh with each daemon.
        before = samples[ROUNDS_WITH_KILLS + ROUNDS_TO_WARM_UP - 1 if name == "memory" else 0][name]
        most = before + SLACK.get(name, 0)
        row(f"{name} after gc", value, UNITS.get(name, ""), peers={"was": before}, goal="flat", met=value <= most)
