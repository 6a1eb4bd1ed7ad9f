"""The examples of the README and docs/, run as they stand. Coding programs are real, and their model is scripted."""

import json
import os
import re
import shlex

import pytest

from support import BUILD, CACHE, programs, until
from support.hosts import UID
from support.manual import BLOCKS, FENCE, PAGES, Console, example, run
from support.model import Reply
from support.standin import asking
from support.terminal import Terminal

# The blocks that are not run here, by their page and some of their words.
ELSEWHERE = {
    ("README", "./dev demo"): "test_demo.py, and this suite",
    ("README", "Needs you"): "a picture",
    ("architecture", "JSON-RPC"): "a picture",
    ("getting-started", "./dev install"): "test_install.py",
    ("harnesses", "verify-cmd"): "needs an account",
    ("mcp", "mcp add"): "test_mcp.py",
    ("protocol", "import json"): "test_protocol.py",
}
CLAIMED = []


def taking(page, *words):
    """Gives a test, as `texts`, the blocks of a page that have these words."""
    texts = [example(page, each) for each in words]
    CLAIMED.extend(texts)
    return pytest.mark.parametrize("texts", [texts], ids=[page])


def test_every_block_is_claimed():
    claimed = CLAIMED + [example(*key) for key in ELSEWHERE]
    assert [block for block in BLOCKS if block.text not in claimed] == []


def test_every_link_leads_somewhere():
    broken = []
    for path in PAGES.values():
        for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", FENCE.sub("", path.read_text())):
            target = path.parent / file if file else path
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if target.exists() else []
            anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
            if not headings or (anchor and anchor not in anchors):
                broken.append((path.name, file, anchor))
    assert broken == []
    assert [page for page in PAGES if f"(docs/{page}.md)" not in PAGES["README"].read_text()] == ["README"]


def test_every_command_in_the_prose_exists_with_its_flags(box):
    prose = "".join(FENCE.sub("", path.read_text()) for path in PAGES.values())
    lines = set(re.findall(r"`subagentctl ([^`]+)`", prose))
    assert lines
    for line in lines:
        name, *words = shlex.split(line)
        box.run("subagentctl", name, "--help", *words)


def use_shell_for_prompts(box, **answers):
    """A harness that runs the script given for the prompt's first word, in place of a coding program."""
    cases = "".join(f"{word}*) {script};; " for word, script in answers.items())
    command = ["sh", "-c", f'case $(cat "$1") in {cases}*) cat "$1";; esac', "sh", "{prompt_file}"]
    box.manifest("scripted", command=command, role="none", permissions=["read-only"])
    box.configure(harness="scripted")


@pytest.mark.programs("claude")
@taking("getting-started", "git init", "merge greet", "--name count", "German", "description:", "In the morning")
def test_the_tour(box, model, program, texts):
    *sessions, role, night = texts
    program.distrust()
    box.manage_daemon = False
    model.script(
        Reply(tools=[program.shell("echo Hallo >>greeting.txt")]), 'I added "Hallo" to greeting.txt.', tag="German"
    )
    model.script(Reply(tools=[program.shell(f"touch {box.root}/outside")]), "I was refused.", tag="Spanish")
    model.script(Reply(tools=[program.shell("touch README")]), "Written.", tag="Write a README")
    console = Console(box)
    for session in sessions:
        console.play(session)
    box.write(box.config_dir / "roles/night.md", role)
    output = run(box, night, cwd=console.cwd)
    assert (output.count(" done\n"), output.count("diff --git"), output.count("b/README")) == (2, 1, 1)
    assert not (box.root / "outside").exists()


@pytest.mark.programs("claude")
@taking("README", "merge 3f9c")
def test_the_readme(box, model, program, serve, texts):
    host = serve("buildbox")
    box.write(host.home / "Makefile", "check:\n\t@echo checked\n")
    box.configure(permissions="bypass", ssh_config=str(host.config))
    model.script(Reply(tools=[program.shell("echo retry >uploader")]), "Added.", tag="Add retries")
    model.script(Reply(tools=[program.shell("echo time-out >>uploader")]), "Covered.", tag="Cover the time-out")
    box.start()
    Console(box).play(texts[0], abridged=True)
    assert (box.work / "uploader").read_text() == "retry\ntime-out\n"
    assert box.ctl("logs", "-f", box.ctl("jobs", "-q").stdout.strip()).stdout == "checked\n"


@taking("jobs", "--name check")
def test_jobs(box, serve, texts):
    makefile = box.write(serve("buildbox").home / "src/Makefile", "check:\n\t@touch checked\n")
    os.chown(makefile.parent, UID, UID)
    box.start()
    Console(box).play(texts[0], abridged=True)
    assert makefile.with_name("checked").exists()
    assert box.json("jobs") == []


@pytest.mark.programs("codex")
@taking("worktrees", "for harness", "restore 3f9c")
def test_one_task_three_ways(box, model, program, texts):
    try:
        others = [programs.set_up(name, box, model) for name in ("claude", "pi")]
    except programs.NotInstalled as reason:
        pytest.skip(str(reason))
    box.configure(permissions="bypass", harness="claude")
    box.write("Makefile", "check:\n\t@cat by-*\n")
    box.git("add", "Makefile")
    box.git("commit", "-qm", "Check")
    # All three get the same prompt, so each reply calls the tool of all three, and the two unknown ones fail.
    calls = [each.shell(f"echo {each.name} was here >by-{each.name}") for each in (program, *others)]
    model.script(Reply(tools=calls), "Added.", tag="Add retries")
    model.script("Name the constant.", tag="Review the changes")
    model.script("Named.", tag="Name the constant.")
    box.start()
    output = run(box, texts[0])
    assert "codex was here\nNamed.Merged into main" in output
    assert box.git("ls-files").split() == ["Makefile", "README", "by-codex"]
    Console(box).play(texts[1])


@taking("agents", "--keys Down")
def test_answers(box, standin, texts):
    for line, kind, got in zip(texts[0].splitlines(), ("permission", "dialog"), ("allow", "\x1b[B"), strict=True):
        agent = standin.spawn(asking(kind, "Go on?"))
        box.wait(agent, code=3)
        run(box, line.replace("3f9c", agent))
        assert box.wait(agent, "--through-blocked") == f"got {got}"


@taking("agents", "--after")
def test_one_agent_after_another(box, texts):
    use_shell_for_prompts(box, Fix="touch fixed", Update="ls fixed")
    box.start()
    assert run(box, texts[0]).count(" done\n") == 2


@taking("commands", "--context -", "asks for permission")
def test_context_and_a_question(box, standin, texts):
    box.repo()
    box.write("README", "A bug.\n")
    use_shell_for_prompts(box)
    box.start()
    assert re.search(r"(?s)\+A bug\..*Find the bugs", run(box, texts[0]))

    agent = standin.spawn(asking("permission", "Bash: npm test"), "--name", "add-retries")
    terminal = Terminal(box, "subagentctl", "wait", agent)
    terminal.expect(texts[1].replace("3f9c2a71", agent).strip())
    terminal.type("y\n")
    assert "got allow" in terminal.finish()


@taking("custom-harnesses", "count.yaml", "finder.yaml", "#!/bin/sh", "--harness count", "--harness finder")
def test_custom_harnesses(box, texts):
    box.repo()
    for text in texts[:3]:
        name = re.search(r"^# (harnesses/[\w.]+)", text, re.MULTILINE)[1]
        box.write(box.config_dir / name, text, 0o755 if name.endswith(".sh") else None)
    box.start()
    for text in texts[3:]:
        Console(box).play(text)


@pytest.mark.programs("claude")
@taking("config-dirs", "--config-dir")
def test_a_config_dir(box, model, program, texts):
    overlay = box.home / "agents/review"
    program.choose_other_model(overlay)
    box.write(overlay / "skills/threat-model/SKILL.md", "---\ndescription: Finds threats\n---\nLook for them.\n")
    box.start()
    Console(box).play(texts[0])
    box.wait(box.json("list")[0]["id"])
    assert model.requests[-1].model == program.other_model[1]


@taking("configuration", "max_agents: 4", "Fixes one failing test")
def test_a_configuration_and_a_role(box, texts):
    box.write(box.config_dir / "config.yaml", texts[0])
    box.write(box.config_dir / "roles/fixer.md", texts[1])
    (role,) = [role for role in box.json("roles") if role["id"] == "fixer"]
    assert (role["harness"], role["worktree"], role["permissions"]) == ("codex", True, "edit")
    box.repo()
    assert "/opt/bin/codex" in box.ctl("spawn", "fixer", "Fix it", code=2).stderr


@taking("worktrees", "setup: npm ci")
def test_the_set_up_of_a_worktree(box, texts):
    box.write(box.config_dir / "config.yaml", texts[0])
    app = box.repo(box.home / "src/app")
    box.write(app / ".env", "secret\n")
    box.write(app / "certs/a.pem", "certificate\n")
    box.script("npm", 'echo "$@" >installed')
    agent = box.spawn("cat .env certs/a.pem installed", "--worktree", cwd=app)
    assert box.wait(agent) == "secret\ncertificate\nci"


@taking("protocol", "daemon.ping", '"method": "event"')
def test_messages(box, texts):
    box.wait(box.spawn("true"))
    Console(box).play(texts[0])
    shown = json.loads(texts[1])
    with box.rpc() as client:
        client.call("events.subscribe", since=0)
        until(lambda: client.call("daemon.ping") and '"done"' in json.dumps(list(client.notifications)))
        real = [message for message in client.notifications if message["params"]["type"] == "agent.state"][-1]
    assert (real.keys(), real["params"].keys()) == (shown.keys(), shown["params"].keys())
    assert shown["params"]["agent"].items() <= real["params"]["agent"].items()


@taking("front-ends", "status-right")
def test_a_status_bar_and_a_prompt(box, texts):
    box.wait(box.spawn("true"))
    terminal = Terminal(box, "tmux", "-f", "/dev/null", "new-session", "bash --norc")
    for line, shown in zip(texts[0].splitlines(), ("1 done", "1 done $" if os.getuid() else "1 done #"), strict=True):
        terminal.type(f"{line}\n")
        terminal.expect(shown)
    box.run("tmux", "kill-server")
    terminal.finish(1)


@taking("front-ends", "runtimepath", "Any bugs?")
def test_neovim(box, texts):
    if not (CACHE / "bin/nvim").exists():
        pytest.skip("nvim is not installed; `./dev tools nvim` says why")
    (box.home / ".local/share").mkdir(parents=True)
    (box.home / ".local/share/subagentd").symlink_to(BUILD / "share/subagentd")
    box.write(box.home / ".config/nvim/init.lua", texts[0])
    use_shell_for_prompts(box)
    box.start()
    shown = "vim.api.nvim_eval_statusline(vim.o.statusline, {}).str"
    commands = [
        "exe 'normal Vj\x1b'",
        texts[1].strip(),
        f"lua vim.wait(60000, function() return {shown}:find('done') end)",
    ]
    flags = [word for command in (*commands, f"lua io.write({shown})", "qa") for word in ("-c", command)]
    assert "1 done" in box.run(CACHE / "bin/nvim", "--headless", box.write("a.txt", "1\n2\n3\n"), *flags).stdout
    assert re.search(r"(?s)lines 1-2.*Any bugs\?", box.wait("any-bugs"))


@pytest.mark.programs("codex")
@taking("mcp", "env_vars")
def test_variables_for_the_mcp_server(box, program, texts):
    with (box.home / ".codex/config.toml").open("a") as config:
        config.write(texts[0])
    server = json.loads(box.run("codex", "mcp", "get", "subagent", "--json").stdout)["transport"]
    assert (server["args"], server["env_vars"]) == (["mcp"], ["ANTHROPIC_API_KEY", "SSH_AUTH_SOCK"])


@taking("service", "--user link", "subagentctl doctor", "journalctl")
def test_the_service(login, texts):
    prefix = login.home / "opt"
    login.install(prefix)
    login.env["PATH"] += f":{prefix}/bin"
    run(login, texts[0].replace("PREFIX", str(prefix)))
    version = re.search(r"claude +(\S+)", texts[1])[1]
    login.write(login.home / ".local/bin/claude", f"#!/bin/sh\necho {version}\n", 0o755)
    login.env["PATH"] += f":{login.home}/.local/bin"
    tmux = login.run("tmux", "-V").stdout.split()[1]
    Console(login).play(re.sub(r"(tmux +)\S+", rf"\g<1>{tmux}", texts[1], count=1))
    # There is no journald here.
    assert "active (running)" in run(login, re.sub("journalctl.*", "", texts[2]))
    assert login.systemctl("is-enabled", "subagentd") == "enabled"


@taking("service", "/tmp/trial")
def test_a_private_daemon(box, texts):
    box.wait(box.spawn("true"))
    trial = texts[0].replace("/tmp/trial", str(box.root / "trial"))
    uses = "subagentctl spawn general --harness shell 'echo private' --wait; subagentctl list -q | wc -l"
    assert run(box, f"{trial}trap 'subagentctl shutdown --all' EXIT; {uses}") == "private\n1\n"
    assert len(box.json("list")) == 1


@pytest.mark.programs("pi")
@taking("development", "def test_")
def test_the_example_of_a_test(box, model, program, texts):
    names = {"Reply": Reply}
    exec(texts[0], names)
    names["test_a_tool_shows_in_the_status"](box, model, program)
