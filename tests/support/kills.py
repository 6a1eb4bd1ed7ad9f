"""Kills the daemon at random instants while agents take prompts, and checks that nothing was lost or repeated."""

import contextlib
import random
import subprocess
import threading
import time
from collections import Counter
from dataclasses import dataclass, field

from support import BUILD, PATIENCE, processes, until
from support.rpc import Client
from support.standin import install_light


@dataclass
class Tally:
    kills: int = 0
    sent: dict = field(default_factory=dict)  # the token of each acknowledged prompt, by (agent, number)
    unknown: int = 0


def insist(box, method, **params):
    """Calls a method on whichever daemon lives long enough to answer."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with contextlib.suppress(ConnectionError, FileNotFoundError, ValueError), Client(box.socket) as client:
            return client.call(method, **params)
        time.sleep(0.002)
    raise TimeoutError(f"no daemon answered {method} {params}")


def converse(box, harnesses, rng, tally, going):
    """One user: spawns an agent, sends it some prompts, waits or not, closes it, and starts again."""
    caller = {"cwd": str(box.work), "environ": [f"{key}={value}" for key, value in box.env.items()]}

    def give(method, **params):
        token = f"{rng.getrandbits(64):016x}"
        prompt = f"echo {token} >>{box.root}/ran; sleep 0.0{rng.randrange(4)}; echo answer-{token}"
        receipt = insist(box, method, prompt=prompt, key=token, **caller, **params)
        tally.sent[receipt["id"], receipt["prompt"]] = token
        return receipt["id"]

    while going.is_set():
        agent = give("agent.spawn", role="general", harness=rng.choice(harnesses))
        for _ in range(rng.randrange(5)):
            if rng.random() < 0.5:
                insist(box, "agent.wait", ref=agent)
                if rng.random() < 0.3:
                    insist(box, "agent.stop", ref=agent)
            give("agent.send", ref=agent)
        insist(box, "agent.wait", ref=agent)
        insist(box, "agent.stop", ref=agent)


def check(box, tally):
    ran = Counter((box.root / "ran").read_text().split())
    with box.rpc() as client:
        for (agent, number), token in tally.sent.items():
            outcome = client.call("agent.result", ref=agent, prompt=number)
            if outcome["reason"] == "delivery_unknown":
                tally.unknown += 1
                assert ran[token] <= 1
            else:
                assert (outcome["state"], outcome["text"].strip(), ran[token]) == ("done", f"answer-{token}", 1), (
                    outcome
                )
    assert set(ran) <= set(tally.sent.values()), "a prompt ran that was never acknowledged"
    listed = box.json("list", "--all")
    assert {agent["id"]: agent["prompt"] for agent in listed} == dict(sorted(tally.sent))
    assert not any(agent["open"] or agent["restarts"] for agent in listed)
    until(lambda: len(box.tmux("list-panes", "-a").splitlines()) == 1, "every window but the placeholder to close")
    until(lambda: not [pid for pid in box.pids() if "tmux" not in processes.status(pid).get("Name", "tmux")][1:])


def storm(box, kills, seed, users=4):
    rng = random.Random(seed)
    box.configure(max_agents=users - 1)
    harnesses = [install_light(box), "shell"]
    box.start()
    tally, going, failures = Tally(), threading.Event(), []

    def user(user_seed):
        try:
            converse(box, harnesses, random.Random(user_seed), tally, going)
        except Exception as error:
            failures.append(error)

    going.set()
    threads = [threading.Thread(target=user, args=(rng.random(),), daemon=True) for _ in range(users)]
    for thread in threads:
        thread.start()
    with box.log.open("ab") as log:
        while tally.kills < kills and not failures:
            # One daemon in five dies while it starts or recovers.
            if rng.random() < 0.8:
                insist(box, "daemon.ping")
            time.sleep(rng.expovariate(1 / 0.03))
            assert box.kill() == -9, box.log.read_text()[-2000:]
            tally.kills += 1
            box.daemon = box.popen(BUILD / "bin/subagentd", stdout=log, stderr=subprocess.STDOUT)
    going.clear()
    for thread in threads:
        thread.join(PATIENCE)
    assert not failures
    check(box, tally)
    return tally
