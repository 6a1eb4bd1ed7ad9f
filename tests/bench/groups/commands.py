"""Each command on an agent, whole and as a socket call, with small and large texts and few and many live agents."""

import random
from functools import partial

from bench import command, medians, milliseconds, row
from support import until
from support.box import Box
from support.standin import install_light

ROUNDS = 15


def prose(size):
    rng = random.Random(size)
    words = ["alpha", "naïve", "日本語", '"quoted"', "tab\t", "line\n", "path/to/file.c", "0123456789"]
    return " ".join(rng.choices(words, k=size // 4)).encode()[:size].decode(errors="ignore")


def both(box, client, label, words, method, **params):
    trials = {
        "command": command(box, "subagentctl", *words),
        "socket": partial(milliseconds, lambda: client.call(method, **params)),
    }
    times = medians(trials, ROUNDS)
    row(label, times.pop("command"), "ms", peers=times)


def sizes(box, client):
    for label, size in (("100 B", 100), ("64 KiB", 2**16), ("1 MiB", 2**20 - 16)):
        prompt = "exit 0\n" + prose(size)
        words = ["spawn", "--harness", "shell", "general", "-f", box.write("prompt", prompt)]
        task = {"role": "general", "harness": "shell", "cwd": str(box.work), "prompt": prompt}
        both(box, client, f"spawn, prompt of {label}", words, "agent.spawn", **task)
    # The socket's figures are for the first page, of at most 1 MiB.
    for label, size in (("100 B", 100), ("1 MiB", 2**20), ("8 MiB", 2**23)):
        agent = box.spawn(f"cat {box.write('answer', prose(size))}")
        box.wait(agent)
        for verb in ("wait", "result", "logs"):
            both(box, client, f"{verb}, answer of {label}", [verb, agent], f"agent.{verb}", ref=agent)


def crowd(box, client):
    light, agents = install_light(box), []
    for count in (1, 50, 500):
        agents += [box.spawn("echo ready", harness=light) for _ in range(count - len(agents))]
        box.ctl("wait", *agents)
        agent = agents[-1]
        both(box, client, f"list, {count} open", ["list"], "agent.list", brief=True)
        for verb in ("status", "peek"):
            both(box, client, f"{verb}, {count} open", [verb, agent], f"agent.{verb}", ref=agent)
        round_trip = command(box, "subagentctl", "send", agent, "echo again", "--wait")
        row(f"send --wait, {count} open", medians({"send": round_trip}, ROUNDS)["send"], "ms")
    for verb in ("stop", "resume", "rm"):
        times = sorted(command(box, "subagentctl", verb, agent)() for agent in agents[:ROUNDS])
        row(f"{verb}, 500 open", times[ROUNDS // 2], "ms")
        until(lambda: not box.json("list", "--state", "starting"))
    both(box, client, "reload, 500 open", ["reload"], "daemon.reload")
    both(box, client, "gc, 500 open", ["gc"], "daemon.gc")
    both(box, client, "roles", ["roles"], "role.list")


def run():
    for part in (sizes, crowd):
        with Box() as box:
            box.configure(max_agents=0)
            with box.rpc() as client:
                part(box, client)
