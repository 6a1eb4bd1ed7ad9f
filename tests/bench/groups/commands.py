"""Every command and socket method, with small and large texts, few and many open agents, and many records."""

import itertools
import json
import os
import random
import re
import termios
from functools import partial

from bench import command, milliseconds, row
from bench.copies import multiply, multiply_events
from bench.table import FRESH, Table
from support import ROOT, until
from support.box import Box
from support.protocols import Mcp
from support.standin import install_light

KIB, MIB = 2**10, 2**20
RECORDS = 100_000
SHELL = ["spawn", "--harness", "shell", "general"]
COMMIT = 'git -C "$2" add -A && git -C "$2" commit -qm Change'
UNTIMED = {"attach": "it becomes tmux's client, which runs until the user detaches"}


def escapes(size):
    """Text of which JSON has to escape much."""
    words = ["alpha", "naïve", "日本語", '"quoted"', "tab\t", "line\n", "path/to/file.c", "0123456789"]
    return " ".join(random.Random(size).choices(words, k=size // 4)).encode()[:size].decode(errors="ignore")


def ordinary(size):
    """Prose and code: this project's."""
    text = b"".join(path.read_bytes() for path in sorted([*ROOT.glob("docs/*.md"), *ROOT.glob("daemon/*/*.c")]))
    return (text * (size // len(text) + 1))[:size].decode(errors="ignore")


def texts(*sizes):
    """Ordinary text of each size, and escapes of the largest."""
    for make, size in [*((ordinary, size) for size in sizes), (escapes, sizes[-1])]:
        amount = f"{size // MIB} MiB" if size >= MIB else f"{size // KIB} KiB" if size >= KIB else f"{size} B"
        yield amount + (" of escapes" if make is escapes else ""), make(size)


def finished(box, *args, **options):
    agent = box.spawn(*args, **options)
    box.wait(agent)
    return agent


def prompts(box, table):
    task = {"role": "general", "harness": "shell", **table.caller}
    closed = partial(finished, box, "true")
    for label, text in texts(100, 64 * KIB, MIB):
        prompt = "exit 0\n" + text[:-7]
        path = box.write("prompt", prompt)
        table.row(f"spawn, {label}", [*SHELL, "-f", path], "agent.spawn", task | {"prompt": prompt})
        params = {"ref": FRESH, "prompt": prompt}
        table.row(f"send, {label}", ["send", FRESH, "-f", path], "agent.send", params, fresh=closed)
        table.row(f"job.exec, command of {label}", None, "job.exec", {"command": [prompt]})


def answers(box, table):
    """The socket's figures are for the first page, of at most 1 MiB."""
    for label, text in texts(100, MIB, 8 * MIB):
        cat = f"cat {box.write('answer', text)}"
        agent, job = finished(box, cat), box.json("run", "--wait", cat)["ref"]
        for verb in ("wait", "result", "logs"):
            table.row(f"{verb}, {label}", [verb, agent], f"agent.{verb}", {"ref": agent})
        table.row(f"logs of a job, {label}", ["logs", job], "job.logs", {"ref": job})
        table.row(f"exec, {label}", ["exec", cat], "job.exec", {"command": [cat]})


def steering(box, table):
    light, latch = install_light(box), box.latch()
    agent = box.spawn(f"env -0 >environ; {latch.command}", harness=light)
    latch.reached()
    environ = (box.work / "environ").read_text()
    inside = dict(entry.split("=", 1) for entry in environ.split("\0")[:-1])
    table.row("signal turn", ["signal", "turn"], env=inside)

    def ask():
        box.ctl("signal", "blocked", "Which?", env=inside)
        return box.until_status(agent, state="blocked")["id"]

    table.row("answer", ["answer", FRESH, "This"], "agent.answer", {"ref": FRESH, "answer": "This"}, fresh=ask)
    table.row("agent.attach", None, "agent.attach", {"ref": agent})
    for label, text in texts(100, 8 * MIB):
        table.row(f"signal done, {label}", ["signal", "done"], env=inside, stdin=box.write("answer", text))

    def working():
        return box.until_status(box.spawn("sleep 600"), state="working")["id"]

    table.row("interrupt", ["interrupt", FRESH], "agent.interrupt", {"ref": FRESH}, fresh=working)


def jobs(box, table):
    def running():
        return box.ctl("run", "sleep 600").stdout.strip()

    def ended():
        return box.json("run", "--wait", "true")["ref"]

    table.row("run", ["run", "true"], "job.start", {"command": ["true"], **table.caller})
    job = ended()
    for verb in ("status", "wait"):
        table.row(f"{verb} of a job", [verb, job], f"job.{verb}", {"ref": job})
    table.row("stop of a job", ["stop", FRESH], "job.stop", {"ref": FRESH}, fresh=running)
    table.row("rm of a job", ["rm", FRESH], "job.remove", {"ref": FRESH}, fresh=ended)
    table.row("jobs", ["jobs"], "job.list")
    table.row("jobs --refresh", ["jobs", "--refresh"], "job.list", {"refresh": True})


def changes(box, table):
    box.repo()
    numbers = itertools.count()

    def changed():
        return finished(box, f"cp {box.root}/change file-{next(numbers)}", "--worktree")

    def removed():
        agent = changed()
        box.ctl("rm", "--force", agent)
        return agent

    def by_hand(script, *, committed):
        """Times git's own commands on the same change, in a worktree on the branch $1, whose path is $2."""
        branch = f"bare-{next(numbers)}"
        tree = box.root / branch
        box.git("worktree", "add", "-q", "-b", branch, tree)
        box.run("cp", box.root / "change", tree / branch)
        if committed:
            box.run("sh", "-c", COMMIT, "sh", branch, tree)
        return command(box, "sh", "-c", script, "sh", branch, tree)()

    for label, text in texts(MIB, 8 * MIB):
        box.write(box.root / "change", text)
        agent = changed()
        table.row(f"diff, {label}", ["diff", agent], "agent.diff", {"ref": agent})
    box.write(box.root / "change", ordinary(100))
    agent = changed()
    peers = {"git diff": partial(by_hand, 'exec git -C "$2" diff HEAD^', committed=True)}
    table.row("diff, 100 B", ["diff", agent], "agent.diff", {"ref": agent}, peers=peers)
    whole = f'{COMMIT} && git merge "$1" && git worktree remove "$2" && git branch -d "$1"'
    peers = {
        "git merge": partial(by_hand, 'exec git merge "$1"', committed=True),
        "with commit and removal": partial(by_hand, whole, committed=False),
    }
    table.row("merge", ["merge", FRESH], "agent.merge", {"ref": FRESH, **table.caller}, fresh=changed, peers=peers)
    table.row("restore ID", ["restore", FRESH], "rescue.restore", {"id": FRESH, **table.caller}, fresh=removed)
    table.row("restore", ["restore"], "rescue.list", table.caller)


def set_up(box, table):
    ping = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "daemon.ping"})
    table.row("help", ["help"])
    table.row("rpc, one ping", ["rpc"], "daemon.ping", stdin=box.write("request", f"{ping}\n"))
    table.row("roles", ["roles"], "role.list", table.caller)
    table.row("harnesses", ["harnesses"], "harness.list", table.caller)
    for method in ("rpc.discover", "events.subscribe", "events.unsubscribe"):
        table.row(method, None, method)
    table.other("mcp, to its list of tools", partial(milliseconds, lambda: Mcp(box).tools()), "mcp")


def first_frame(box, *flags):
    master, slave = os.openpty()
    termios.tcsetwinsize(slave, (50, 120))
    children, shown = [], bytearray()

    def show():
        children.append(box.popen("subagentctl", "top", *flags, stdin=slave, stdout=slave))
        # If top gives up, the read then fails and does not hang.
        os.close(slave)
        while b"done" not in shown:
            shown.extend(os.read(master, 65536))

    elapsed = milliseconds(show)
    children[0].kill()
    children[0].wait()
    os.close(master)
    return elapsed


def whole_daemon(box, table, size):
    """What could cost more with every agent, open or not."""

    def started():
        box.daemon.wait()
        box.start()
        table.reconnect()

    def start():
        box.ctl("shutdown")
        box.daemon.wait()
        return milliseconds(lambda: (box.start(), box.ctl("list")))

    table.row(f"list, {size}", ["list"], "agent.list", {"brief": True})
    table.row(f"list --summary, {size}", ["list", "--summary"])
    table.row(f"completing a REF, {size}", ["__complete", "status", ""])
    table.other(f"top, to its first frame, {size}", partial(first_frame, box), "top")
    mcp = Mcp(box)
    table.other(f"MCP list, {size}", partial(milliseconds, lambda: mcp.call("list")))
    table.row(f"reload, {size}", ["reload"], "daemon.reload")
    table.row(f"gc, {size}", ["gc"], "daemon.gc")
    table.row(f"doctor, {size}", ["doctor"], rounds=1)
    table.other(f"daemon start, to a list, {size}", start, rounds=3)
    box.ctl("shutdown")
    table.row(f"shutdown, {size}", ["shutdown"], "daemon.shutdown", fresh=started, rounds=3)
    started()


def crowd(box, table):
    light, agents = install_light(box), []
    for count in (1, 50, 500):
        agents += [box.spawn("echo ready", harness=light) for _ in range(count - len(agents))]
        box.ctl("wait", *agents)
        agent = agents[-1]
        for verb in ("status", "peek"):
            table.row(f"{verb}, {count} open", [verb, agent], f"agent.{verb}", {"ref": agent})
        table.row(f"send --wait, {count} open", ["send", agent, "echo again", "--wait"])
        whole_daemon(box, table, f"{count} open")
    table.row("wait for all, 500 open", ["wait", *agents], "ref.resolve", {"refs": agents})
    for verb, method in (("stop", "agent.stop"), ("resume", "agent.resume"), ("rm", "agent.remove")):
        table.row(f"{verb}, 500 open", [verb, FRESH], method, {"ref": FRESH}, fresh=partial(next, iter(agents)))
        until(lambda: not box.json("list", "--state", "starting"))


def records(box, table):
    for number in range(20):
        finished(box, f"echo task {number}")
    for count in (1000, RECORDS):
        multiply(box, count)
        multiply_events(box, count)
        table.reconnect()
        size, name = f"{count:,} records", f"one-in-{count}"
        agent = finished(box, "echo rare", "--name", name, "--group", name)
        seq = table.client.call("agent.list")["seq"]
        table.row(f"status by name, {size}", ["status", name], "ref.resolve", {"refs": [name]})
        table.row(f"status by prefix, {size}", ["status", agent[:13]], "agent.status", {"ref": agent[:13]})
        for flag, value in (("state", "failed"), ("group", name)):
            table.row(f"list --{flag}, {size}", ["list", f"--{flag}", value], "agent.list", {flag: value})
        table.row(f"events --since, {size}", ["events", "--since", seq - 10])
        table.row(f"events REF, {size}", ["events", agent], rounds=3)
        table.row(f"events, {size}", ["events"], rounds=1)
        table.other(f"top --all, to its first frame, {size}", partial(first_frame, box, "--all"), rounds=1)
        whole_daemon(box, table, size)
    box.configure(retention="1ms")
    box.ctl("reload")
    table.row(f"gc that removes {size}", ["gc"], rounds=1)
    assert not box.json("list", "--all")


PARTS = (set_up, prompts, answers, steering, jobs, changes, crowd, records)


def run():
    chosen, timed = os.environ.get("PARTS", "").split(), set(UNTIMED)
    for part in PARTS:
        if not chosen or part.__name__ in chosen:
            with Box() as box:
                box.configure(max_agents=0)
                table = Table(box, timed)
                part(box, table)
                table.client.close()
    if not chosen:
        with Box() as box, box.rpc() as client:
            names = {method["name"] for method in client.call("rpc.discover")["methods"]}
            names |= set(re.findall(r"^(\w+)\t", box.ctl("__complete", "").stdout, re.MULTILINE))
        assert names >= set(UNTIMED), "the commands were not listed"
        left = " ".join(sorted(names - timed))
        row("commands and methods without a row", left or 0, goal=f"none but {', '.join(UNTIMED)}", met=not left)
