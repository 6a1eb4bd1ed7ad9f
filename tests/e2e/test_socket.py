"""Whatever a client sends, it gets a clear answer and the daemon is unharmed."""

import contextlib
import json
import os
import random
import socket
import stat
import subprocess

import pytest

from support import until
from support.rpc import RpcError

PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
PAST_A_LIMIT = 1007
PING = b'{"jsonrpc": "2.0", "id": "ping", "method": "daemon.ping"}'


def descriptors(box):
    return len(os.listdir(f"/proc/{box.daemon.pid}/fd"))


def test_a_bad_line_gets_an_error_and_the_connection_goes_on(box):
    cases = {
        b"hello": PARSE_ERROR,
        b'{"jsonrpc": "2.0", "id": 1': PARSE_ERROR,
        PING + b" trailing": PARSE_ERROR,
        PING + b"\0trailing": PARSE_ERROR,
        b'{"jsonrpc": "2.0", "id": 1, "method": "\xff\xfe"}': NO_SUCH_METHOD,
        b"[" * 100_000: PAST_A_LIMIT,
        b"[]": INVALID_REQUEST,
        b'"text"': INVALID_REQUEST,
        b'{"jsonrpc": "2.0", "id": 1}': INVALID_REQUEST,
        PING.replace(b'"ping"', b"NaN"): INVALID_REQUEST,
        PING.replace(b'"ping"', b'"\xff"'): INVALID_REQUEST,
        b'{"jsonrpc": "2.0", "id": 1, "method": 7}': INVALID_REQUEST,
        b'{"jsonrpc": "2.0", "id": 1, "method": "agent.explode"}': NO_SUCH_METHOD,
        b'{"jsonrpc": "2.0", "id": 1, "method": "agent.spawn"}': INVALID_PARAMS,
        b'{"jsonrpc": "2.0", "id": 1, "method": "agent.spawn", "params": [1]}': INVALID_PARAMS,
    }
    with box.rpc() as client:
        for line, code in cases.items():
            client.write(line + b"\n")
            error = client.read()["error"]
            assert error["code"] == code, line[:80]
            assert error["message"]
        assert client.call("agent.list") is not None


def test_a_bad_parameter_is_named(box):
    with box.rpc() as client:
        for name, value in {"prompt": 7, "max_turns": "many", "colour": "red"}.items():
            with pytest.raises(RpcError, match=name) as refusal:
                client.call("agent.spawn", **{"role": "general", "prompt": "true", "harness": "shell", name: value})
            assert refusal.value.code == INVALID_PARAMS
    assert box.json("list", "--all") == []


def test_lines_may_be_split_joined_blank_or_end_in_crlf(box):
    with box.rpc() as client:
        for byte in PING + b"\r\n":
            client.write(bytes([byte]))
        client.write(b"\n\r\n" + (PING + b"\n") * 100)
        client.socket.shutdown(socket.SHUT_WR)
        replies = list(iter(client.read, None))
    assert [(reply["id"], "result" in reply) for reply in replies] == [("ping", True)] * 101


def test_an_oversized_request_is_refused_before_its_end(box):
    with box.rpc() as client:
        with contextlib.suppress(ConnectionError):
            client.write(b'{"jsonrpc": "2.0", "id": 1, "method": "' + b"x" * (9 << 20))
        assert "8 MiB" in client.read()["error"]["message"]
    assert box.answers()


def test_an_oversized_or_empty_prompt_starts_nothing(box):
    spawn = ("spawn", "--harness", "shell", "general", "-")
    assert "limit of 1" in box.ctl(*spawn, input="#" * (2**20 + 1), code=2).stderr
    assert "empty" in box.ctl(*spawn, input=" \n", code=2).stderr
    assert box.json("list", "--all") == []
    assert box.wait(box.spawn("echo fits #".ljust(2**20, "#"))) == "fits"


def test_a_prompt_is_never_cut_at_a_nul(box):
    box.ctl("spawn", "--harness", "shell", "general", "-", input="echo a\0b", code=2)
    with box.rpc() as client, pytest.raises(RpcError, match="prompt"):
        client.call("agent.spawn", role="general", harness="shell", prompt="echo a\0b")
    assert box.json("list", "--all") == []


def test_clients_that_leave_midway_leave_nothing(box):
    latch = box.latch()
    agent = box.spawn(f"{latch.command}; echo finished")
    latch.reached()
    before = descriptors(box)
    wait = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "agent.wait", "params": {"ref": agent}}).encode()
    for data in [b"", PING[:20], PING + b"\n", (PING + b"\n") * 500, wait + b"\n"] * 10:
        with box.rpc() as client:
            client.write(data)
    assert box.answers()
    until(lambda: descriptors(box) <= before, "the connections to be closed")
    latch.open()
    assert box.wait(agent) == "finished"


def test_a_client_that_never_reads_delays_nobody(box):
    with box.rpc() as deaf:
        deaf.socket.settimeout(1)
        # The daemon must stop reading from it or drop it, long before it holds 100 MB of replies.
        with pytest.raises((TimeoutError, ConnectionError)):
            for _ in range(2000):
                deaf.write((PING + b"\n") * 1000)
        assert box.wait(box.spawn("echo unharmed")) == "unharmed"


def test_damaged_requests_each_get_one_reply(box):
    generator = random.Random(1)
    request = b'{"jsonrpc": "2.0", "id": 1, "method": "agent.status", "params": {"ref": "a\\u00e9", "x": [1.5, null]}}'
    with box.rpc() as client:
        for _ in range(2000):
            line = bytearray(request)
            # After the id, since a request without one is owed no reply.
            for _ in range(generator.randint(1, 4)):
                line[generator.randrange(27, len(line))] = generator.choice(b'{}[]",:\\0-eu\0\xc3\xff a')
            client.write(line + b"\n")
            assert "error" in client.read(), line


def test_only_its_owner_can_reach_the_socket(box):
    box.start()
    assert stat.S_IMODE(box.runtime_dir.stat().st_mode) == 0o700
    assert stat.S_IMODE(box.state_dir.stat().st_mode) == 0o700


def test_a_socket_is_taken_over_once_its_daemon_has_died_though_a_child_holds_it(box):
    box.runtime_dir.mkdir(mode=0o700)
    with socket.socket(socket.AF_UNIX) as held:
        held.bind(str(box.socket))
        listen = f"import socket; socket.socket(fileno={held.fileno()}).listen(); print(flush=True); input()"
        former = box.popen("python3", "-c", listen, pass_fds=[held.fileno()], stdin=subprocess.PIPE)
        former.stdout.readline()
        assert "in use" in box.run("subagentd", code=2).stderr
        former.kill()
        former.wait()
        box.daemon = box.popen("subagentd")
        assert "listening" in box.daemon.stderr.readline()
    assert box.answers()
