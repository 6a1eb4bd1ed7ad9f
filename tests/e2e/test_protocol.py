"""The OpenRPC document and docs/protocol.md say what the daemon does."""

import re
import sys

import pytest

from support import ROOT
from support.protocols import violations
from support.rpc import RpcError

PAGE = (ROOT / "docs/protocol.md").read_text()


def table(heading):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return [row.split(" | ") for row in re.findall(r"^\| (.*) \|$", section, re.MULTILINE)[1:]]


class Recorder:
    def __init__(self, box, client):
        self.client, self.samples = client, []
        self.caller = {"cwd": str(box.work), "environ": [f"{name}={value}" for name, value in box.env.items()]}

    def __call__(self, method, **params):
        result = self.client.call(method, **params)
        self.samples += [[method, "params", params], [method, "result", result]]
        return result

    def spawn(self, prompt, **params):
        return self("agent.spawn", role="general", prompt=prompt, **params, **self.caller)["id"]


def use_agents(box, call):
    latch = box.latch()
    asking = f"$ subagentctl signal tool Bash ls; subagentctl signal blocked 'Which?'; {latch.command}"
    agent = call.spawn(asking, harness="standin", group="all", max_turns=5, timeout="1h")
    assert call("agent.wait", ref=agent)["request"]
    for method in ("status", "result", "peek", "attach", "logs"):
        call(f"agent.{method}", ref=agent)
    call("agent.answer", ref=agent, answer="This")
    latch.open()
    call("agent.wait", ref=agent, through_blocked=True)
    call("agent.interrupt", ref=agent)
    turns = call("agent.status", ref=agent)["turns"]
    call("agent.send", ref=agent, prompt=f"$ for i in 1 2 3 4; do subagentctl signal turn; done; {box.latch().command}")
    box.until_status(agent, turns=turns + 4)
    call("agent.stop", ref=agent)
    call("agent.wait", ref=agent, limit=4)
    call("agent.resume", ref=agent, **call.caller)
    assert call("agent.list")["agents"]
    assert call("agent.list", brief=True)["agents"]
    call("ref.resolve", group="all")


def use_worktrees(call):
    merged, dropped = (call.spawn(f"echo new > {name}", harness="shell", worktree=True) for name in "ab")
    for agent in (merged, dropped):
        call("agent.wait", ref=agent)
    for form in ("patch", "stat", "none"):
        call("agent.diff", ref=merged, format=form)
    assert call("agent.merge", ref=merged, **call.caller)["commit"]
    call("agent.merge", ref=merged, **call.caller)
    call("agent.remove", ref=dropped, force=True)
    assert call("rescue.list", **call.caller)["rescues"]
    call("rescue.restore", id=dropped, **call.caller)


def use_jobs(box, call):
    job = call("job.start", command=[f"echo one; {box.latch().command}"], name="held", **call.caller)["ref"]
    call("ref.resolve", refs=[job])
    call("job.status", ref=job)
    call("job.logs", ref=job, wait=True)
    assert call("job.list")["jobs"]
    call("job.stop", ref=job)
    call("job.wait", ref=job)
    call("job.list", refresh=True)
    call("job.remove", ref=job)
    assert call("job.status", ref=job)["state"] == "missing"
    call("job.exec", command=["echo", "two"], timeout=60000)


def test_real_messages_fit_the_document(box, standin):
    box.repo()
    box.role("full", harness="shell", timeout="1m", tools=["Read"], max_turns=3, worktree=True, env=["A=b"])
    box.role("broken", max_turns="many")
    box.manifest("broken", prompt="shouted")
    with box.rpc() as client:
        call = Recorder(box, client)
        document = call("rpc.discover")
        call("events.subscribe")
        use_agents(box, call)
        use_worktrees(call)
        use_jobs(box, call)
        call("role.list", **call.caller)
        call("harness.list", **call.caller)
        for method in ("daemon.ping", "daemon.reload", "daemon.gc", "events.unsubscribe"):
            call(method)
        call("daemon.shutdown", all=True)
        events = [message["params"] for message in client.notifications]
    box.daemon.wait()

    assert {sample[0] for sample in call.samples} == {method["name"] for method in document["methods"]}
    types = document["components"]["schemas"]["event"]["properties"]["type"]["enum"]
    assert {event["type"] for event in events} == set(types) - {"events.gap"}
    assert violations(box, document, call.samples + [["event", "params", event] for event in events]) == []


def test_the_check_finds_faults(box):
    with box.rpc() as client:
        document, ping = client.call("rpc.discover"), client.call("daemon.ping")
    document["methods"][0]["params"][0]["schema"]["type"] = "text"
    found = violations(box, document, [["daemon.ping", "result", ping | {"pid": "1"}]])
    assert [problem.split(":")[0] for problem in found] == ["the document", "daemon.ping result"]


def test_the_page_agrees_with_the_document(box):
    with box.rpc() as client:
        document = client.call("rpc.discover")
    assert table("Methods") == [
        [
            f"`{method['name']}`",
            ", ".join(f"`{param['name']}`" for param in method["params"] if param["required"]) or "None",
            method["summary"],
        ]
        for method in document["methods"]
    ]
    errors = document["components"]["errors"].values()
    assert table("Errors") == [[str(error["code"]), error["message"]] for error in errors]
    declared = re.findall(r"ERR_\w+ = (-?\d+)", (ROOT / "common/error.h").read_text())
    assert [row[0] for row in table("Errors")] == declared
    types = [name for row in table("Events") for name in re.findall("`(.*?)`", row[0])]
    assert types == document["components"]["schemas"]["event"]["properties"]["type"]["enum"]


def test_the_example_client_runs(box):
    box.start()
    (source,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    lines = box.run(sys.executable, box.write("example.py", source)).stdout.splitlines()
    assert lines[-2:] == ["done", "Hello from Linux"]


@pytest.mark.parametrize("limit", [1, 7])
def test_small_pages_split_no_character(box, limit):
    text = "aé€😀" * 3
    agent = box.spawn(f"printf {text}")
    box.wait(agent)
    job = box.json("run", "--wait", f"printf {text}")["ref"]
    with box.rpc() as client:
        for method, ref in (("agent.result", agent), ("agent.logs", agent), ("job.logs", job)):
            pages = [client.call(method, ref=ref, limit=limit)]
            while pages[-1]["more"]:
                pages.append(client.call(method, ref=ref, limit=limit, **{"from": pages[-1]["cursor"]}))
            assert text in "".join(page["text"] for page in pages)
            assert max(len(page["text"].encode()) for page in pages) <= max(limit, 4)
        with pytest.raises(RpcError, match="whole number"):
            client.call("agent.result", ref=agent, limit=-1)


def test_a_raw_page_is_the_same_text_after_the_line(box):
    script = r"printf '日本 \042\n\377 end'"
    agent, job = box.spawn(script), box.ctl("run", "--", "sh", "-c", script).stdout.strip()
    box.ctl("wait", agent, job)
    with box.rpc() as client:
        for method, ref in (("agent.result", agent), ("agent.logs", agent), ("job.logs", job)):
            plain, raw = (client.call(method, ref=ref, raw=flag) for flag in (False, True))
            assert raw.pop("raw").decode() == plain["text"] == '日本 "\n\ufffd end'
            assert raw == {**plain, "text": "", "raw_bytes": 16}
            assert client.call(method, ref=ref, raw=True, **{"from": plain["cursor"]}).keys() == plain.keys()
        assert client.call("agent.result", ref=agent, **{"from": 1})["text"].startswith("本")
