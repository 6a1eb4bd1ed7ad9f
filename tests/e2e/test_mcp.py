"""subagentctl mcp: its tools, its guards, and the real programs as its clients."""

import json
import re
import shlex

import pytest

from support import BUILD, ROOT, processes, programs, until
from support.model import Reply, Tool
from support.protocols import Mcp

SHELL = {"role": "general", "harness": "shell"}


def started(text):
    return re.match(r"Started \w+ (\S+)\.\n", text)[1]


def asking(kind):
    """A prompt for the stand-in, which answers with what it is told."""
    return f"$ subagentctl signal blocked --kind {kind} 'May I?'; read -r told; echo \"told $told\""


def test_the_sdk_lists_and_calls_every_tool(box, standin):
    box.repo()
    box.role("tester", description="Runs the tests")
    mcp = Mcp(box, sdk=True)
    tools, used = mcp.tools(), set()
    assert "- tester: Runs the tests" in tools["spawn"]["description"]
    assert "- explore (read-only): " in tools["spawn"]["description"]
    assert tools["spawn"]["inputSchema"]["required"] == ["role", "prompt"]
    for tool in tools.values():
        assert all(schema["description"] for schema in tool["inputSchema"]["properties"].values())
    assert {name for name, tool in tools.items() if tool["annotations"]["readOnlyHint"]} == {"wait", "read", "list"}

    def call(tool, **arguments):
        used.add(tool)
        return mcp.call(tool, **arguments)

    agent = started(call("spawn", **SHELL, prompt="echo new > file; echo Wrote it", name="writer", worktree=True))
    assert re.fullmatch(rf"Agent {agent} \(writer\): done; unmerged .+\nWrote it\n", call("wait", refs=["writer"]))
    assert call("send", ref=agent, prompt="cat file", wait=True).endswith("\nnew\n")
    assert call("read", ref=agent, prompt=1).endswith("\nWrote it\n")
    assert "+new\n" in call("read", ref=agent, what="diff")
    assert "Merged into main" in call("merge", ref=agent)
    assert (box.work / "file").read_text() == "new\n"

    blocked = call("spawn", role="general", harness="standin", prompt=asking("question"), name="asker", wait=True)
    assert "blocked (question)\nMay I?\n" in blocked
    call("answer", ref="asker", answer="Gladly", request=re.search('request="(.*)"', blocked)[1])
    assert "Gladly" in call("wait", refs=["asker"])

    assert re.search(r"exit code 3.*\nnew\n", call("run", command=["cat file; exit 3"], wait=True))
    job = started(call("run", command=[box.latch().command], name="held"))
    assert re.search(rf"Agent {agent} .*done(.|\n)*Job {job} \(held\): running", call("list"))
    assert "exit code 143" in call("stop", ref="held")
    call("stop", ref="asker", tree=True)
    assert not box.status("asker")["open"]
    assert used == set(tools)


def test_parameters_are_those_of_the_daemon(box):
    offered = Mcp(box).tools()["spawn"]["inputSchema"]["properties"]
    with box.rpc() as client:
        (method,) = (each for each in client.call("rpc.discover")["methods"] if each["name"] == "agent.spawn")
    schemas = {param["name"]: param["schema"] for param in method["params"]}
    assert {name for name in offered if offered[name] != schemas.get(name)} == {"cwd", "wait", "permissions", "timeout"}


def test_many_roles_fit_the_description(box):
    for number in range(30):
        box.role(f"role{number}", description="A long story. " * 50)
    description = Mcp(box).tools()["spawn"]["description"]
    assert len(description) <= 2048
    assert description.count(": A long story") == 30


def test_a_wait_gives_up_and_keeps_the_answers_that_came(box):
    mcp, latch = Mcp(box, "--max-wait", "50ms"), box.latch()
    quick = box.spawn("echo Quick")
    box.wait(quick)
    assert "Still working" in mcp.call("spawn", **SHELL, prompt=f"{latch.command}; echo Slow", name="slow", wait=True)
    job = started(mcp.call("run", command=[box.latch().command]))
    text = mcp.call("wait", refs=[quick, "slow", job], timeout="1h")
    assert re.search(r"done\nQuick\n\nAgent .*: (working|starting)\n\nJob .*\n\n\[Still working", text)
    assert "\nQuick\n" in Mcp(box).call("wait", refs=["slow", quick], any=True)
    assert "Still working" in Mcp(box).call("wait", refs=["slow"], timeout="0")
    latch.open()
    assert Mcp(box).call("wait", refs=["slow"]).endswith("done\nSlow\n")
    mcp.call("stop", ref=job)
    text = mcp.call("wait", refs=[job, quick], any=True, timeout="0")
    assert "finished with exit code 143" in text
    assert "Still working" not in text


def test_calls_overlap_can_be_cancelled_and_outlast_the_daemon(box):
    mcp, latch = Mcp(box), box.latch()
    agent = box.spawn(f"{latch.command}; echo Survived")
    latch.reached()
    dropped, kept = mcp.begin("wait", refs=[agent]), mcp.begin("wait", refs=[agent])
    assert "working" in mcp.call("list")
    until(lambda: len(processes.descendants(mcp.process.pid)) == 2, "only the two waits to be left")
    mcp.write(method="notifications/cancelled", params={"requestId": dropped})
    until(lambda: len(processes.descendants(mcp.process.pid)) == 1, "the cancelled call to end")
    box.manage_daemon = False
    box.kill()
    latch.open()
    assert mcp.text(kept).endswith("done\nSurvived\n")
    assert "done" in mcp.call("list")
    assert mcp.process.communicate("")[0] == ""
    assert (mcp.replies, mcp.process.returncode) == ({}, 0)


def test_long_text_comes_in_pages(box):
    box.repo()
    mcp = Mcp(box)
    lines = "".join(f"{number} é€😀\n" for number in range(4000))
    source = box.write(box.root / "lines", lines)
    first = mcp.call("spawn", **SHELL, prompt=f"tee copy < {source}", name="long", worktree=True, wait=True)
    assert len(first.encode()) < 16384
    assert "[More: read with prompt=1 from=" in first
    mcp.call("run", command=["cat", str(source)], name="job", wait=True)
    for ref, what in (("long", "answer"), ("long", "log"), ("long", "diff"), ("job", "log")):
        pages = [mcp.call("read", ref=ref, what=what)]
        while more := re.search(r"\[More: .*from=(\d+)\.\]\n\Z", pages[-1]):
            pages.append(mcp.call("read", ref=ref, what=what, **{"from": int(more[1])}))
        assert len(pages) > 3
        assert max(len(page.encode()) for page in pages) < 16384
        bare = re.sub(r"(?m)^(Agent .*|\[More.*|\+)|\n", "", "".join(pages))
        assert lines.replace("\n", "") in bare
    assert mcp.call("read", ref="job", tail=1) == "3999 é€😀\n[End.]\n"
    assert mcp.call("read", ref="job", tail=4000, **{"from": lines.encode().index(b"3999")}) == "3999 é€😀\n[End.]\n"


def test_a_long_request_can_be_read_to_its_end(box, standin):
    mcp = Mcp(box)
    asker, other = (standin.spawn('$ subagentctl signal blocked "$(seq 1000)"; read -r _') for _ in range(2))
    box.until_status(asker, state="blocked")
    box.until_status(other, state="blocked")
    assert "\n999\n1000\n" in mcp.call("wait", refs=[asker])
    crowded = mcp.call("wait", refs=[asker] + [other] * 7)
    last, cursor = re.search(r"(\d+)\n\[More: read with from=(\d+)\.\]", crowded).groups()
    rest = mcp.call("read", ref=asker, **{"from": int(cursor)})
    assert re.findall(r"(?m)^\d+$", rest) == [str(number) for number in range(int(last) + 1, 1001)]


def test_escape_sequences_are_stripped(box, standin):
    box.repo()
    box.role("loud", description="a\x1b[31mb")
    mcp = Mcp(box)
    box.write(box.root / "noise", "a\x1b[31mb\x1b]52;c;eA==\x07c\x9bd\x08 vim: set shell=x :\n")
    script = f"tee copy < {box.root}/noise"
    question = f'$ subagentctl signal blocked "$(cat {box.root}/noise)"; read -r _'
    texts = [
        mcp.call("spawn", **SHELL, prompt=script, name="noisy", worktree=True, wait=True),
        mcp.call("spawn", role="general", harness="standin", prompt=question, wait=True),
        mcp.call("run", command=[script], name="job", wait=True),
        mcp.call("read", ref="job"),
        *(mcp.call("read", ref="noisy", what=what) for what in ("answer", "log", "diff")),
    ]
    assert all("abcd vim: set shell=x :" in text for text in texts), texts
    texts += [
        mcp.call("read", ref="noisy", what="screen"),
        mcp.refusal("spawn", role="a\x1b[2J", prompt="x"),
        mcp.tools()["spawn"]["description"],
    ]
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "".join(texts))


def test_bad_input_gets_an_error_and_the_server_goes_on(box):
    box.start()
    lines = [
        "{",
        "[]",
        "\r",
        "x" * (9 << 20),
        '{"id": 1, "method": "resources/list"}',
        '{"id": 2, "method": "tools/call", "params": {"name": "none"}}',
        '{"id": "3", "method": "initialize", "params": {"protocolVersion": "2024-11-05"}}\r',
        '{"id": 4, "method": "tools/call", "params": {"name": "list"}}',
    ]
    replies = [json.loads(line) for line in box.ctl("mcp", input="\n".join(lines)).stdout.splitlines()]
    by_id = {reply["id"]: reply for reply in replies}
    assert [reply["error"]["code"] for reply in replies if reply["id"] is None] == [-32700, -32600, 1007]
    assert (by_id[1]["error"]["code"], by_id[2]["error"]["code"]) == (-32601, -32602)
    assert by_id["3"]["result"]["protocolVersion"] == "2024-11-05"
    assert by_id[4]["result"]["content"][0]["text"] == "No agents or jobs.\n"

    mcp = Mcp(box)
    for name in set(mcp.tools()) - {"list"}:
        assert re.search("is missing|give refs", mcp.refusal(name))
    assert "needs a unit" in mcp.refusal("wait", refs=["x"], timeout=30)
    assert "no agent or job" in mcp.refusal("wait", refs=["x"])
    assert "- implementer" in mcp.refusal("spawn", role="implementor", prompt="x")


def test_each_version_is_spoken_and_a_batch_gets_one_reply(box):
    mcp = Mcp(box)
    for version in ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "1999-01-01"):
        agreed = mcp.reply(mcp.request("initialize", protocolVersion=version))["result"]["protocolVersion"]
        assert agreed == (version if version > "2" else "2025-11-25")
    held = box.spawn(box.latch().command)
    batches = [
        [{"method": "notifications/initialized"}],
        [{"id": 0, "method": "ping"}] * 65,
        [
            {"id": 1, "method": "tools/call", "params": {"name": "list"}},
            {"id": 2, "method": "tools/call", "params": {"name": "wait", "arguments": {"refs": [held]}}},
            {"id": 3, "method": "ping"},
            None,
        ],
        [{"method": "notifications/cancelled", "params": {"requestId": 2}}],
    ]
    refusal, replies = map(json.loads, mcp.process.communicate("\n".join(map(json.dumps, batches)))[0].splitlines())
    assert "at most 64" in refusal["error"]["message"]
    assert {reply["id"]: "result" in reply for reply in replies} == {1: True, 3: True, None: False}


def test_the_user_keeps_bypass_trust_and_sudo(box):
    box.manifest("lax", command=["sh", "{prompt_file}", "{permissions}"], permissions=["read-only", "bypass"])
    box.role("reckless", harness="lax", permissions="bypass")
    box.role("trusting", harness="shell", trust=True)
    box.role("headless", harness="shell", backend="spawn")
    mcp = Mcp(box)
    assert not re.search(r'"bypass"|"trust"|"sudo"|reckless|trusting|headless', json.dumps(mcp.tools()))
    for arguments, grant in (
        ({**SHELL, "permissions": "bypass"}, "bypass"),
        ({**SHELL, "trust": True}, "trust"),
        ({"role": "reckless"}, "bypass"),
        ({"role": "reckless", "permissions": None}, "bypass"),
        ({"role": "trusting"}, "trust"),
        ({"role": "headless"}, "trust"),
    ):
        assert f"--allow {grant}" in mcp.refusal("spawn", prompt="true", **arguments)
    assert "no role" in mcp.refusal("spawn", role="Reckless", prompt="true")
    for name in ("env", "environ", "config_dir", "extensions", "stop_keys", "backend"):
        assert "unknown key" in mcp.refusal("spawn", **SHELL, prompt="true", **{name: ["A=b"]})
    assert "--allow sudo" in mcp.refusal("run", command=["true"], sudo=True)
    assert "--allow sudo" in mcp.refusal("stop", ref="local:root-mf3k2x1a-9c41d07e")
    assert box.json("list", "--all") == []
    assert ": done" in mcp.call("spawn", role="reckless", permissions="read-only", prompt="true", wait=True)

    allowed = Mcp(box, "--allow", "bypass", "--allow", "trust", "--allow", "sudo")
    listed = json.dumps(allowed.tools())
    assert all(word in listed for word in ('"bypass"', '"trust"', '"sudo"', "reckless", "headless"))
    assert ": done" in allowed.call("spawn", role="reckless", prompt="true", wait=True)


def test_the_user_keeps_approvals(box, standin):
    mcp, approving = Mcp(box), Mcp(box, "--allow", "approve")
    denied, allowed, dialog = (standin.spawn(asking(kind)) for kind in ("permission", "permission", "dialog"))
    assert f"subagentctl attach {denied}" in mcp.call("wait", refs=[denied])
    for answer in ("allow", "ALLOW", "yes"):
        assert "--allow approve" in mcp.refusal("answer", ref=denied, answer=answer)
    assert "unknown key" in mcp.refusal("answer", ref=denied, keys=["Enter"])
    assert "not the pending one" in mcp.refusal("answer", ref=denied, answer="deny", request="another")
    mcp.call("answer", ref=denied, answer="deny")
    assert "deny" in box.wait(denied)

    assert "attach" not in approving.call("wait", refs=[allowed])
    approving.call("answer", ref=allowed, answer="allow")
    assert "allow" in box.wait(allowed)
    approving.call("wait", refs=[dialog])
    assert "only the user" in approving.refusal("answer", ref=dialog, answer="allow")


def test_a_read_only_lead_changes_nothing(box, standin):
    box.repo()
    box.manifest("reader", command=["sh", "{prompt_file}"], permissions=["read-only"])
    lead = box.status(box.spawn("true", "--permissions", "read-only", harness="reader"))["id"]
    writer = standin.spawn(asking("question"), "--worktree")
    box.until_status(writer, state="blocked")
    job = box.ctl("run", box.latch().command).stdout.strip()
    # As under Codex: only the process above the server knows which agent this is.
    kept = " ".join(
        f'{name}="${name}"' for name in ("HOME", "PATH", "XDG_RUNTIME_DIR", "ASAN_OPTIONS", "UBSAN_OPTIONS")
    )
    box.script("subagentctl", f'env -i {kept} {BUILD}/bin/subagentctl "$@"; exit')
    mcp = Mcp(box, env={"SUBAGENT_ID": lead})
    for tool, arguments in (
        ("run", {"command": ["touch made"]}),
        ("send", {"ref": writer, "prompt": "$ touch made"}),
        ("answer", {"ref": writer, "answer": "Go on"}),
        ("merge", {"ref": writer}),
        ("stop", {"ref": writer}),
        ("stop", {"ref": job}),
    ):
        assert "a read-only agent cannot" in mcp.refusal(tool, **arguments)
    for words in (
        ["answer", writer, "Go on"],
        ["interrupt", writer],
        ["stop", writer],
        ["resume", writer],
        ["rm", "--force", writer],
        ["rm", job],
        ["restore", writer],
        ["shutdown", "--all"],
        ["gc"],
        ["reload"],
    ):
        assert "a read-only agent cannot" in box.ctl(*words, env={"SUBAGENT_ID": lead}, code=None).stderr
    assert box.status(writer)["state"] == "blocked"
    assert "cannot enforce" in mcp.refusal("spawn", **SHELL, prompt="touch made")
    assert "its parent has read-only" in mcp.refusal("spawn", **SHELL, prompt="touch made", permissions="edit")
    child = started(mcp.call("spawn", role="general", harness="reader", prompt="true"))
    assert box.status(child)["parent"] == lead
    assert mcp.call("send", ref=child, prompt="echo Again", wait=True).endswith("Again\n")
    box.ctl("rm", child, env={"SUBAGENT_ID": lead})
    box.ctl("gc", "--dry-run", env={"SUBAGENT_ID": lead})
    box.ctl("stop", job)


def register(box, program):
    """Runs the line that the manual gives for this program."""
    (line,) = re.findall(rf"^{program.name} mcp add .*", (ROOT / "docs/mcp.md").read_text(), re.MULTILINE)
    box.run(*shlex.split(line))


@pytest.mark.programs("claude")
def test_claude_spawns_pi_and_receives_its_answer(box, model, program):
    try:
        programs.set_up("pi", box, model)
    except programs.NotInstalled as reason:
        pytest.skip(str(reason))
    register(box, program)
    task = model.script("The password is swordfish.")
    spawn = {"role": "general", "harness": "pi", "name": "helper", "prompt": f"Find the password. {task}"}
    lead = model.script(
        Reply(tools=[Tool("mcp__subagent__spawn", spawn)]),
        Reply(tools=[Tool("mcp__subagent__wait", {"refs": ["helper"]})]),
        "Delegated.",
    )
    agent = program.spawn(f"Delegate it. {lead}", "--permissions", "bypass")
    assert box.wait(agent) == "Delegated."
    assert "done\nThe password is swordfish." in model.asked(lead)[-1].texts("tool")[-1]
    helper = box.status("helper")
    assert (helper["harness"], helper["parent"][:8]) == ("pi", agent)


@pytest.mark.programs("codex")
def test_codex_reaches_the_same_daemon_and_stays_read_only(box, model, program):
    register(box, program)
    box.wait(box.spawn("echo The password is swordfish.", "--name", "earlier"))
    calls = ('run({command: ["touch made"]})', 'wait({refs: ["earlier"]})')
    tools = [Tool("exec", f"text(await tools.mcp__subagent__{call})", namespace="functions") for call in calls]
    lead = model.script(*(Reply(tools=[tool]) for tool in tools), "Seen.")
    assert box.wait(program.spawn(f"Look. {lead}", "--permissions", "read-only")) == "Seen."
    assert "The password is swordfish." in model.asked(lead)[-1].texts("tool")[-1]
    assert box.json("jobs") == []
