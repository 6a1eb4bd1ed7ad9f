"""The limits that the manual states, each met exactly and then passed, on a daemon with capped memory and time."""

import contextlib
import json
import socket
import sqlite3

import pytest

from support import processes, until
from support.protocols import Mcp
from support.rpc import RpcError
from support.sessions import session_line, spawn_follower

MIB = 1 << 20
PAST_A_LIMIT = 1007
CPU_SECONDS = 30


@pytest.fixture(autouse=True)
def capped(request, box):
    """ASan needs terabytes of address space, so it has to enforce the cap on memory. Any build's peak is checked."""
    mebibytes = 512 if "line" in request.node.name else 160
    box.env["ASAN_OPTIONS"] += f":quarantine_size_mb=1:hard_rss_limit_mb={mebibytes}"
    box.start("prlimit", f"--cpu={CPU_SECONDS}")
    yield
    assert int(processes.status(box.daemon.pid)["VmHWM"].split()[0]) < mebibytes * 1024


@pytest.fixture
def client(box):
    with box.rpc() as opened:
        yield opened


def refused(client, message, method, **params):
    with pytest.raises(RpcError, match=message):
        client.call(method, **params)


def held_agent(box, then="true"):
    latch = box.latch()
    agent = box.spawn(f"{latch.command}; {then}")
    latch.reached()
    return agent, latch


def ping_with(client, member, size=0):
    """Returns the code of the error, if any."""
    client.write((b'{"jsonrpc": "2.0", "id": 1, "method": "daemon.ping", "x": ' + member).ljust(size - 1) + b"}\n")
    return client.read().get("error", {}).get("code")


def test_the_size_of_a_request(client):
    assert [ping_with(client, b"0", 8 * MIB + extra) for extra in (0, 1, 0)] == [None, PAST_A_LIMIT, None]


def test_the_depth_of_a_request(client):
    # The request itself is the first level.
    assert [ping_with(client, b"[" * arrays + b"0" + b"]" * arrays) for arrays in (63, 64)] == [None, PAST_A_LIMIT]
    for empty in (b"[]", b"{}"):
        assert [ping_with(client, b"[" * arrays + empty + b"]" * arrays) for arrays in (62, 63)] == [None, PAST_A_LIMIT]


def test_unanswered_requests(box, client):
    agent, latch = held_agent(box)
    waits = [client.request("agent.wait", ref=agent) for _ in range(4096)]
    refused(client, "at most 4096", "agent.wait", ref=agent)
    latch.open()
    assert {client.reply(wait)["state"] for wait in waits} == {"done"}


@pytest.mark.parametrize("pages", [31, 34])
def test_a_client_that_falls_behind(box, client, pages):
    agent, latch = held_agent(box, f"head -c {MIB} /dev/zero | tr '\\0' x")
    for _ in range(pages):
        client.request("agent.wait", ref=agent)
    client.call("daemon.ping")
    latch.open()
    box.until_status(agent, state="done", open=False)
    client.socket.shutdown(socket.SHUT_WR)
    replies = b"".join(iter(lambda: client.socket.recv(MIB), b"")).count(b"\n")
    assert replies == (pages if pages < 32 else 0)


def test_a_prompt_with_its_context(box, client):
    spawn = {"role": "general", "harness": "shell", "cwd": str(box.work), "context": "#\n"}
    prompt = "echo fits #".ljust(MIB - len("#\n\n"), "#")
    refused(client, "limit of 1 MiB", "agent.spawn", prompt=prompt + "#", **spawn)
    assert box.wait(client.call("agent.spawn", prompt=prompt, **spawn)["id"]) == "fits"


def test_the_last_extra_enter(box):
    """That no other follows takes a real wait to see, which the benchmark's `times` group has."""
    reads = "stty raw; subagentctl signal ready; head -c 6 >typed; subagentctl signal done ok; exec sleep 600"
    box.manifest("slow", command=["sh", "-c", reads], prompt="literal", role="none")
    assert box.wait(box.spawn("go", harness="slow")) == "ok"
    assert (box.work / "typed").read_bytes() == b"go\r\r\r\r"


def test_queued_prompts(box, client):
    agent, _ = held_agent(box)
    assert [client.call("agent.send", ref=agent, prompt="true")["prompt"] for _ in range(1000)][-1] == 1001
    refused(client, "1000 prompts queued", "agent.send", ref=agent, prompt="true")


@pytest.mark.parametrize("flag", ["name", "group"])
def test_the_characters_of_a_name(box, flag):
    assert box.status(box.spawn("true", f"--{flag}", "é" * 100))[flag] == "é" * 100
    assert "100" in box.ctl("spawn", "--harness", "shell", f"--{flag}", "é" * 101, "general", "true", code=2).stderr


@pytest.mark.parametrize("extra", [0, 1])
def test_inherited_context(box, standin, extra):
    said = box.write("said", "first\n" + "last".rjust(32 * 1024 - len("first\n") + extra, "x"))
    spawn = "subagentctl spawn --harness standin --inherit-context general Go"
    logged = "until grep -q last $SUBAGENT_RUNTIME/log; do sleep 0.01; done"
    parent = box.spawn(f"cat {said}; {logged}; {spawn} >child")
    box.wait(parent)
    child = (box.work / "child").read_text().strip()
    box.wait(child)
    (prompt,) = standin.prompts(child)
    assert ("first" in prompt, "xlast" in prompt) == (not extra, True)


@pytest.mark.parametrize("extra", [0, 1])
def test_a_line_of_a_session_file(box, extra):
    line = session_line("long").rstrip("}\n") + '}, "padding": "'
    session = box.write("session.jsonl", line.ljust(64 * MIB + extra - 3, "x") + '"}}\n' + session_line("next"))
    agent = spawn_follower(box, session, "true")
    assert box.wait(agent) == "finished"
    log = box.ctl("logs", agent).stdout
    assert ("[assistant] long" in log, "over 64 MiB" in log, "[assistant] next" in log) == (not extra, extra, True)


def test_events_that_are_kept(box, client):
    with contextlib.closing(sqlite3.connect(box.state_dir / "state.db")) as database, database:
        database.execute("""WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
                            INSERT INTO events (time, type, id, data) SELECT 0, 'agent.progress', 'x', '{}' FROM n""")
    agent, _ = held_agent(box)
    # The log is cut back once in a few hundred events.
    for _ in range(300):
        client.call("agent.send", ref=agent, prompt="true")
    last = client.call("agent.list")["seq"]

    def first_after(since):
        with box.rpc() as follower:
            follower.request("events.subscribe", since=since)
            return follower.notification()["params"]["type"]

    assert [first_after(last - 100_000), first_after(0)] == ["agent.progress", "events.gap"]


def test_the_size_of_a_command(box, client):
    command = "echo fits #".ljust(MIB, "#")
    refused(client, "1 MiB", "job.exec", command=[command + "#"])
    assert client.call("job.exec", command=[command])["text"] == "fits\n"


@pytest.mark.parametrize(("extra", "marker"), [(0, ""), (1, "[1 byte dropped]")])
def test_the_tail_of_an_output(box, extra, marker):
    command = f"head -c {8 * MIB + extra} /dev/zero | tr '\\0' x"
    agent = box.spawn(command)
    for output in (box.ctl("exec", "--", command).stdout, box.wait(agent)):
        assert (output.rstrip("x\n"), output.count("x")) == (marker, 8 * MIB)


def test_the_output_in_the_status_of_a_job(box):
    def tail(command):
        job = box.ctl("run", "--", command).stdout.strip()
        box.ctl("wait", job)
        return box.status(job)["output_tail"]

    assert [tail(f"seq {first} 10").split() for first in (1, 0)] == [[str(line + 1) for line in range(10)]] * 2
    assert [tail(f"printf %0{size}d 0") for size in (4096, 4097)] == ["0" * 4096] * 2


def test_the_size_of_a_configuration_file(box):
    starts = {"config.yaml": "", "roles/big.md": "", "harnesses/big.yaml": "command: [echo, fits, '{prompt_file}']\n"}
    for name, start in starts.items():
        box.write(box.config_dir / name, start.ljust(MIB, "#"))
    box.ctl("reload")
    spawn = ["spawn", "--harness", "big", "big", "x"]
    for name, start in starts.items():
        box.write(box.config_dir / name, start.ljust(MIB + 1, "#"))
        error = box.ctl(*(["reload"] if name == "config.yaml" else spawn), code=2).stderr
        assert name in error and "larger than the limit" in error
        box.write(box.config_dir / name, start.ljust(MIB, "#"))
    box.role("small")
    assert box.wait(box.spawn("x", role="small", harness="big")).startswith("fits")
    assert not next(role for role in box.json("roles") if role["id"] == "big")["error"]


# For each limit: YAML that has so many of the thing, and the most that there may be.
YAML = {
    "32 levels": (lambda count: "x: " + "[" * (count - 1) + "]" * (count - 1), 32),
    "256 anchors": (lambda count: "x: [" + ",".join(f"&a{number} a" for number in range(count)) + "]", 256),
    # An item and its comma are two tokens, and what surrounds them is nine.
    "100000 YAML tokens": (lambda count: "x: [" + "a," * count + "]", (100_000 - 9) // 2),
    "2 MiB": (lambda count: f"tools: [&a {'a' * (MIB // 8 - 100)}" + ",*a" * (count - 1) + "]", 16),
}


@pytest.mark.parametrize("limit", YAML)
def test_yaml(box, limit):
    make, most = YAML[limit]
    for name, count in {"most": most, "more": most + 1}.items():
        box.write(box.config_dir / f"roles/{name}.md", f"---\n{make(count)}\n---\nText.\n")
    errors = {role["id"]: role["error"] for role in box.json("roles")}
    assert errors["most"] is None
    assert f"limit of {limit}" in errors["more"]


@pytest.mark.parametrize(
    ("harness", "name", "most"), [("pi", "settings.json", 8 * MIB), ("hermes", "config.yaml", MIB)]
)
def test_a_file_of_a_config_dir(box, harness, name, most):
    box.script(harness, "touch started; exec sleep 60")
    box.write(f"overlay/{name}", "{}".ljust(most + 1))
    agent = box.spawn("x", "--config-dir", "overlay", harness=harness)
    assert "larger than the limit" in box.until_status(agent, state="failed")["message"]
    box.write(f"overlay/{name}", "{}".ljust(most))
    box.spawn("x", "--config-dir", "overlay", harness=harness)
    until((box.work / "started").exists, "the program to start")


def test_the_targets_of_an_mcp_wait(box):
    agent, mcp = box.spawn("echo ended"), Mcp(box)
    assert "ended" in mcp.call("wait", refs=[agent] * 64)
    assert "at most 64" in mcp.refusal("wait", refs=[agent] * 65)


@pytest.mark.parametrize("extra", [0, 1])
def test_an_mcp_page(box, extra):
    command, mcp = f"head -c {16_000 + extra} /dev/zero | tr '\\0' @", Mcp(box)
    agent, job = box.spawn(command), box.ctl("run", "--", command).stdout.strip()
    box.ctl("wait", agent, job)
    for page in (mcp.call("wait", refs=[agent]), mcp.call("read", ref=agent), mcp.call("read", ref=job)):
        assert (page.count("@"), "from=16000" in page) == (16_000, extra)
    assert mcp.call("wait", refs=[agent, agent]).count("@") == 16_000


def test_mcp_calls_at_once(box):
    (agent, latch), mcp = held_agent(box, "echo ended"), Mcp(box)
    *waits, extra = (mcp.begin("wait", refs=[agent]) for _ in range(65))
    assert "64 calls" in json.dumps(mcp.reply(extra))
    latch.open()
    assert all("ended" in mcp.text(wait) for wait in waits)


def test_the_recent_agents_in_a_list(box):
    agents = []
    for count in (20, 21):
        while len(agents) < count:
            agents.append(box.spawn("true"))
            box.until_status(agents[-1], state="done", open=False)
        assert box.ctl("list", "-q").stdout.split() == agents[-20:]


def test_the_depth_of_agents(box):
    box.script("breed", "subagentctl spawn --harness shell general breed --wait")
    assert "max_depth" in box.wait(box.spawn("breed"), code=1)
    assert len(box.json("list")) == 3


def test_agents_at_once(box):
    latch = box.latch()
    *_, ninth = (box.spawn(latch.command) for _ in range(9))
    latch.reached(8)
    assert box.status(ninth)["reason"] == "max_agents"


def test_the_size_of_an_mcp_batch(box):
    batches = "\n".join(json.dumps([{"id": n, "method": "ping"} for n in range(count)]) for count in (64, 65))
    replies, refusal = map(json.loads, Mcp(box).process.communicate(batches)[0].splitlines())
    assert sum("result" in reply for reply in replies) == 64
    assert "at most 64" in refusal["error"]["message"]
