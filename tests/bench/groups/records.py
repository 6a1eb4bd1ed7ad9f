"""The everyday commands with 0, 1,000 and 100,000 finished records; the peers with 0 and 1,000."""

import contextlib

from bench import command, medians, row
from bench.contenders import Pueue, contenders
from bench.copies import multiply
from support import processes
from support.box import Box

ROUNDS = 40


def fill(box, running, count):
    """Gives every contender that many finished tasks, by really running them."""
    with box.rpc() as client:
        for number in range(count):
            task = {"role": "general", "harness": "shell", "cwd": str(box.work), "prompt": f"echo task {number}"}
            client.call("agent.wait", ref=client.call("agent.spawn", **task)["id"])
    pueue = running["pueue"]
    box.run(pueue.client, "parallel", "0")
    for number in range(count):
        for peer in (pueue, running["tsp"]):
            box.run(*peer.start(f"echo task {number}"))
    box.run(pueue.client, "wait", "--quiet")


def compare(label, trials, faster=None):
    peers = medians(trials, ROUNDS)
    ours = peers.pop("subagentd")
    goal = {"goal": f"{faster}x faster than pueue", "met": ours * faster <= peers["pueue"]} if faster else {}
    row(label, ours, "ms", peers=peers, **goal)


def memory(label, pids):
    sizes = {name: int(processes.status(pid)["VmRSS"].split()[0]) / 1024 for name, pid in pids.items()}
    ours = sizes.pop("subagentd")
    row(label, ours, "MiB", peers=sizes, goal="under 8 MiB", met=ours < 8)


def run():
    with Box() as box, contenders(box) as running:
        del running["tmux"]
        spawns = {name: command(box, *each.start("true")) for name, each in running.items()}
        listings = {
            "subagentd": command(box, "subagentctl", "list", "--all"),
            "pueue": command(box, running["pueue"].client, "status"),
            "tsp": command(box, "tsp"),
        }
        compare("list, 0 records", listings)
        compare("spawn returns, 0 records", spawns, 2)

        fill(box, running, 1000 - ROUNDS)
        compare("list --all, 1,000 records", listings, 5)
        as_json = {
            "subagentd": command(box, "subagentctl", "list", "--all", "--json"),
            "pueue": command(box, running["pueue"].client, "status", "--json"),
        }
        compare("list --all --json, 1,000 records", as_json)
        compare("spawn returns, 1,000 records", spawns, 2)
        memory("resident memory, 1,000 records", {name: each.pid for name, each in running.items()})

        agent = box.spawn("echo newest")
        box.wait(agent)
        multiply(box, 100_000)
        with Box() as other, contextlib.closing(Pueue(other)) as empty:
            for words in (["status", agent], ["list"]):
                trials = {
                    "subagentd": command(box, "subagentctl", *words),
                    "pueue": command(other, empty.client, "status"),
                }
                compare(f"{words[0]}, 100,000 records (pueue: 0)", trials, 2)
        compare("spawn returns, 100,000 records", {"subagentd": spawns["subagentd"]})
        row("list --all, 100,000 records", medians({"all": listings["subagentd"]}, 3)["all"], "ms")
        row("list --state failed, 100,000 records", command(box, "subagentctl", "list", "--state", "failed")(), "ms")
        memory("resident memory, 100,000 records", {"subagentd": box.daemon.pid})
