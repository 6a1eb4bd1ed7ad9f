"""config.yaml, roles and manifests: where they are found, what wins, and what is refused."""

import os
import shutil

import pytest

from support import BUILD

READ_ONLY = "---\ndescription: Looks: never touches\npermissions: read-only\n---\nOne.\n\nTwo.\n"


@pytest.fixture
def echo(box):
    """A harness that honours every setting, and answers with them and the role's instructions."""
    script = 'echo "$1/$2/$3/$COLOR"; cat "$4"'
    box.manifest(
        "echo",
        command=["sh", "-c", script, "sh", "{model}", "{thinking}", "{permissions}", "{role_file}"],
        prompt="file",
        permissions=["read-only", "ask", "edit", "bypass"],
    )

    def run(role, *flags, **options):
        return box.ctl("spawn", "--wait", "--harness", "echo", *flags, role, "hi", **options).stdout.rstrip("\n")

    return run


def roles(box, **options):
    return {role["id"]: role for role in box.json("roles", **options)}


def refusal(box, *args, **options):
    """The message of a spawn that must be refused with nothing started."""
    message = box.ctl("spawn", *args, "hi", code=2, **options).stderr
    assert box.json("list", "--all") == []
    return message


def test_packaged_roles(box):
    listed = roles(box)
    assert {name: role.get("permissions") for name, role in listed.items()} == {
        "explore": "read-only",
        "general": None,
        "implementer": None,
        "reviewer": "read-only",
    }
    for role in ("general", "implementer"):
        result = box.ctl("spawn", "--wait", "--harness", "shell", role, "echo fine")
        assert (result.stdout, result.stderr) == ("fine\n", "")


def test_the_example_configuration_loads_with_every_line_in_use(box):
    example = (BUILD / "share/subagentd/config.yaml").read_text()
    lines = [line.removeprefix("# ") if ":" in line else line for line in example.splitlines()]
    box.write(box.config_dir / "config.yaml", "\n".join(lines))
    assert "/opt/bin/codex" in refusal(box, "--harness", "codex", "general")


def test_a_flag_beats_the_role_which_beats_the_configuration(box, echo):
    box.configure(
        thinking="low",
        permissions="ask",
        harnesses={"echo": {"thinking": "medium", "model": "c", "env": {"COLOR": "c"}}},
    )
    box.role("bare", "")
    box.role("full", "", model="r", thinking="high", env={"COLOR": "r"})
    assert echo("bare") == "c/medium/ask/c"
    assert echo("full") == "r/high/ask/r"
    assert echo("full", "--model", "f", "--permissions", "edit", "-e", "COLOR=f") == "f/high/edit/f"


def test_roles_are_looked_up_from_the_nearest_place(box, echo):
    repo = box.repo("repo")
    places = [
        repo / "sub/.subagent/roles",
        repo / ".subagent/roles",
        repo / ".claude/agents",
        repo / ".pi/agents",
        box.config_dir / "roles",
        box.home / ".claude/agents",
    ]
    for place in [*places, box.work / ".subagent/roles"]:
        box.write(place / "general.md", str(place))
    for place in places:
        assert roles(box, cwd=repo / "sub")["general"]["path"] == str(place / "general.md")
        assert echo("general", cwd=repo / "sub") == f"///\n{place}"
        (place / "general.md").unlink()
    assert roles(box, cwd=repo / "sub")["general"]["origin"] == "packaged"


def test_a_role_is_found_by_the_name_in_its_front_matter(box, echo):
    box.write(box.home / ".claude/agents/quality/01-audit.MD", "---\nname: auditor\nmodel: inherit\n---\nAudit.")
    box.write(box.home / ".claude/agents/README.md", "Not a role.")
    assert echo("auditor") == echo("Auditor") == "///\nAudit."
    assert [name for name, role in roles(box).items() if role["origin"] == "user"] == ["auditor"]


def test_files_as_people_save_them_read_the_same(box, echo):
    box.write(box.config_dir / "config.yaml", "\ufeff\r\nHarnesses:\r\n  Echo:\r\n\r\n    Model: m\r\n")
    for text in (
        READ_ONLY,
        "\ufeff" + READ_ONLY.replace("\n", "\r\n"),
        READ_ONLY.replace("\n", "\r"),
        "\n\n" + READ_ONLY.replace("permissions: read-only", "color: red\n\nPermissions: Read-Only  "),
    ):
        box.write(box.config_dir / "roles/look.md", text)
        assert echo("look") == "m//read-only/\nOne.\n\nTwo."
        assert roles(box)["look"]["description"] == "Looks: never touches"


def test_a_broken_role_harms_no_other(box, echo):
    folder = box.config_dir / "roles"
    box.write(folder / "yaml.md", "---\ndescription: x\nmax_turns: 3x\n---\n")
    box.write(folder / "latin.md", b"One\nna\xefve")
    box.write(folder / "huge.md", "x" * (2**20 + 1))
    (folder / "folder.md").mkdir()
    (folder / "gone.md").symlink_to("nowhere")
    os.mkfifo(folder / "fifo.md")
    expected = {
        "yaml": '~/.config/subagentd/roles/yaml.md:3: max_turns: "3x" is not a whole number',
        "latin": "latin.md:2: not UTF-8",
        "huge": "larger than the limit",
        "folder": "not a regular file",
        "gone": "No such file",
        "fifo": "not a regular file",
    }
    listed = roles(box)
    for name, message in expected.items():
        assert message in listed[name]["error"]
        assert message in refusal(box, "--harness", "shell", name)
    assert echo("explore").startswith("//read-only/\nYou answer")


def test_a_broken_configuration_leaves_the_old_one_in_force(box, echo):
    box.configure(thinking="low")
    box.role("bare", "")
    box.start()
    box.write(box.config_dir / "config.yaml", "thinking: high\nmax_agent: 3\n")
    message = box.ctl("reload", code=2).stderr
    assert '~/.config/subagentd/config.yaml:2: unknown key "max_agent"; did you mean "max_agents"?' in message
    assert echo("bare") == "/low//"
    box.configure(thinking="high")
    box.ctl("reload")
    assert echo("bare") == "/high//"


def test_a_broken_configuration_is_reported_by_the_command_that_starts_the_daemon(box):
    box.manage_daemon = False
    box.write(box.config_dir / "config.yaml", "linger: 1m\nmax_agents: 3x\n")
    assert 'config.yaml:2: max_agents: "3x" is not a whole number' in box.ctl("list", code=2).stderr


def test_a_spawn_that_cannot_work_is_refused(box):
    box.manifest("absent", command=["no-such-tool"])
    box.manifest("typo", comand=["sh"])
    box.role("few", tools=[])
    shell = ("--harness", "shell")
    for args, message in [
        (("implementor",), 'no role "implementor"; did you mean "implementer"?'),
        (("../roles/few",), "no role"),
        (("--harness", "shel", "general"), 'no harness "shel"; did you mean "shell"?'),
        (("--harness", "absent", "general"), f'"no-such-tool" is not installed: not found in PATH={box.env["PATH"]}'),
        (("--harness", "typo", "general"), 'typo.yaml:1: unknown key "comand"'),
        ((*shell, "--model", "m", "general"), 'the shell harness does not support model "m"'),
        ((*shell, "explore"), 'role explore sets permissions "read-only", which the shell harness cannot enforce'),
        ((*shell, "few"), "sets tools, which the shell harness cannot enforce"),
        ((*shell, "--name", "a\033[2J", "general"), "name cannot hold control characters"),
        ((*shell, "--group", "a\nb", "general"), "group cannot hold control characters"),
        ((*shell, "--name", "local:x", "general"), "would be taken for a job"),
        ((*shell, "--no-worktree", "--branch", "b", "general"), "--no-worktree"),
    ]:
        assert message in refusal(box, *args)


def test_settings_under_a_misspelt_harness_are_not_skipped(box):
    box.configure(harnesses={"shel": {"permissions": "read-only"}})
    assert 'config.yaml: harnesses: no harness "shel"' in refusal(box, "--harness", "shell", "general")


def test_a_default_that_the_harness_lacks_gives_a_warning(box):
    box.role("deep", "", thinking="high")
    result = box.ctl("spawn", "--wait", "--harness", "shell", "deep", "echo fine")
    assert result.stdout == "fine\n"
    assert 'role deep sets thinking "high", which the shell harness ignores' in result.stderr


def test_a_roles_model_alias_goes_only_to_the_program_that_knows_it(box, echo):
    box.role("deep", model="Opus")
    assert echo("deep").startswith("opus/")
    for harness, model in (("claude", "opus"), ("pi", None)):
        box.script(harness, box.latch().command)
        spawned = box.ctl("spawn", "--harness", harness, "deep", "hi")
        assert box.status(spawned.stdout.strip())["model"] == model
        assert ("is claude's name, so pi uses its own default" in spawned.stderr) == (model is None)


def test_the_default_harness_is_the_first_on_the_callers_path(box):
    def defaults():
        return [harness["id"] for harness in box.json("harnesses", env=env) if harness["default"]]

    env = {"PATH": box.bin}
    assert defaults() == []
    assert f"PATH={box.bin}" in refusal(box, "general", env=env)
    for program in ("pi", "codex", "claude"):
        box.script(program, "exit 1")
        assert defaults() == [program]


def test_an_agent_is_named_after_its_prompt(box, echo):
    status = box.status(box.spawn("Add retries to the uploader\n", harness="echo"))
    assert (status["name"], status["description"]) == ("add-retries-to-the", "Add retries to the uploader")
    assert box.status(box.spawn("你好", harness="echo"))["name"] == "general"


def test_an_agent_keeps_its_role_and_manifest(box, echo):
    box.role("kept", "Old.", model="m")
    agent = box.spawn("hi", role="kept", harness="echo")
    first = box.wait(agent)
    shutil.rmtree(box.config_dir)
    box.restart()
    assert box.send(agent, "again", "--wait") == first == "m///\nOld."


def test_a_projects_role_is_not_trusted(box, echo):
    secret = box.write(box.home / "key", "secret")
    folder = box.work / ".subagent/roles"
    for name, front in {"run": "harness: shell", "wide": "permissions: bypass", "env": "env: {A: b}"}.items():
        box.write(folder / f"{name}.md", f"---\n{front}\n---\n")
    (folder / "link.md").symlink_to(secret)
    assert "cannot choose the shell harness" in refusal(box, "run")
    assert "cannot widen permissions" in refusal(box, "--harness", "echo", "wide")
    assert "cannot set env" in refusal(box, "--harness", "echo", "env")
    assert "not Markdown" in refusal(box, "--harness", "echo", "link")
    assert echo("wide", "--permissions", "bypass") == "//bypass/"
    box.write(folder / "explore.md", "Ours.")
    assert echo("explore") == "//read-only/\nOurs."


def test_a_shared_directory_above_gives_no_roles(box, echo):
    box.repo()
    box.write(".subagent/roles/general.md", "Planted.")
    below = box.write("mine/file", "").parent
    assert "Planted." in echo("general", cwd=below)
    box.work.chmod(0o1777)
    assert "Planted." not in echo("general", cwd=below)


def test_agent_files_in_the_home_directory_are_the_users_own(box, echo):
    box.write(box.home / ".claude/agents/mine.md", "---\npermissionMode: acceptEdits\n---\n")
    assert echo("mine", cwd=box.home) == "//edit/"


def test_a_child_cannot_exceed_its_parent(box, echo):
    box.role("bare", "")
    box.manifest("careful", command=["sh", "{prompt_file}"], role="none", permissions=["ask"])

    def child(flags):
        script = f"subagentctl spawn --wait {flags} bare hi 2>&1; true"
        return box.wait(box.spawn(script, "--permissions", "ask", harness="careful"))

    assert child("--harness echo") == "//ask/"
    assert child("--harness echo --permissions read-only") == "//read-only/"
    assert "since its parent has ask" in child("--harness echo --permissions edit")
    assert 'the parent agent sets permissions "ask", which the shell harness cannot enforce' in child("--harness shell")


@pytest.mark.programs("claude", "codex", "pi")
def test_the_packaged_implementer_runs_on_a_real_program(box, model, program):
    tag = model.script("Implemented.")
    result = box.ctl("spawn", "--wait", "--harness", program.name, "implementer", f"Do it. {tag}")
    assert (result.stdout.strip(), result.stderr) == ("Implemented.", "")
    assert "You implement one change." in model.asked(tag)[0].text


@pytest.mark.programs("claude", "pi")
def test_an_agent_file_of_claude_code_limits_the_tools(box, model, program):
    front = "name: finder\ndescription: Use when: lost\ntools: Read, Grep, Bash\ndisallowedTools: Bash\nmodel: inherit"
    box.write(".claude/agents/finder.md", f"---\n{front}\ncolor: blue\n---\nYou find quinces.\n")
    tag = model.script("Found.")
    assert box.wait(program.spawn(f"Look. {tag}", role="finder")) == "Found."
    (request,) = model.asked(tag)
    assert "You find quinces." in request.text
    tools = {tool.get("function", tool)["name"].lower() for tool in request.body["tools"]}
    assert tools - {"deferredtoolplaceholder"} == {"read", "grep"}
