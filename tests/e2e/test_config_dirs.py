"""Config dirs: layering and replacing on the real programs, and what becomes of refreshed credentials."""

import json
import os
from pathlib import Path

import pytest

from support import programs, until


def add_skill(box, directory, name, description):
    box.write(directory / f"skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: {description}\n---\nDo it.\n")


def contents(*directories):
    return {path: path.is_file() and path.read_bytes() for directory in directories for path in directory.rglob("*")}


@pytest.mark.programs(*programs.having("config_dir"))
def test_layer_adds_to_the_base_and_leaves_it_alone(box, model, program):
    base, overlay = box.home / program.config_dir, box.home / "overlay"
    add_skill(box, base, "quince", "Peels quinces.")
    add_skill(box, base, "medlar", "Picks medlars.")
    add_skill(box, overlay, "medlar", "Blets medlars.")
    add_skill(box, overlay, "damson", "Stones damsons.")
    program.choose_other_model(overlay)
    before = contents(base, overlay)

    agent = program.spawn(f"Hello. {model.script('Layered.')}", "--config-dir", "../overlay")
    assert box.wait(agent) == "Layered."
    request = model.requests[0]
    assert request.model == program.other_model[1]
    assert all(skill in json.dumps(request.body) for skill in ("quince", "medlar", "damson"))
    (skills,) = (path for path in (box.state_dir / "agents").rglob("skills") if (path / "medlar").exists())
    assert "Blets" in (skills / "medlar/SKILL.md").read_text()
    box.ctl("rm", "--force", agent)
    until(lambda: not list(box.state_dir.glob("*/*/home")), "its config dir to go")
    assert contents(base, overlay) == before


@pytest.mark.programs("pi")
def test_replace_uses_the_directory_alone(box, model, program):
    base, other = box.home / program.config_dir, box.home / "other"
    base.rename(other)
    add_skill(box, base, "quince", "Peels quinces.")
    add_skill(box, other, "medlar", "Blets medlars.")
    box.role("apart", config_dir="~/other", config_mode="replace")
    assert box.wait(program.spawn(f"Hello. {model.script('Replaced.')}", role="apart")) == "Replaced."
    assert "Blets medlars" in model.requests[0].text
    assert "Peels quinces" not in model.requests[0].text


def test_harness_without_a_profile_warns_and_runs(box):
    result = box.ctl("spawn", "general", "echo ran", "--harness", "shell", "--config-dir", ".", "--wait")
    assert result.stdout == "ran\n"
    assert "the shell harness has no config dir" in result.stderr


def test_bad_settings_are_refused(box):
    box.script("pi", "exit 1")

    def refusal(*flags, role="general"):
        return box.ctl("spawn", role, "Hello.", "--harness", "pi", *flags, code=2).stderr

    assert "config_dir: ~/work/nowhere is not a directory" in refusal("--config-dir", "nowhere")
    box.write("elsewhere/nowhere/AGENTS.md", "")
    assert "~/work/nowhere is not" in refusal("--config-dir", "nowhere", "-C", "elsewhere")
    assert "add --config-dir" in refusal("--config-mode", "replace")
    box.write(".subagent/roles/own.md", "---\nconfig_dir: .\n---\nDo it.\n")
    assert "a project's role cannot set config_dir" in refusal(role="own")

    box.write("overlay/settings.json", '{\n"theme" "dark"}')
    agent = box.spawn("Hello.", "--config-dir", "overlay", harness="pi")
    box.wait(agent, code=1)
    assert "overlay/settings.json:2: broken JSON" in box.status(agent)["message"]

    (box.work / "overlay/settings.json").unlink()
    (box.work / "overlay/settings.json").symlink_to("moved.json")
    agent = box.spawn("Hello.", "--config-dir", "overlay", harness="pi")
    box.wait(agent, code=1)
    assert "overlay/settings.json is not a regular file" in box.status(agent)["message"]


@pytest.mark.parametrize("harness", ["pi", "opencode", "cmd"])
def test_a_provider_without_a_model_is_refused_at_once(box, harness):
    box.script(harness, "exit 1")
    assert "add --model" in box.ctl("spawn", "general", "Hi.", "--harness", harness, "--provider", "p", code=2).stderr


@pytest.mark.parametrize("base", ["missing", "linked"])
def test_settings_as_people_save_them_are_merged_and_do_not_outlast_the_program(box, base):
    expected = {"key": "secret"}
    if base == "linked":
        box.write(box.home / "dotfiles/agent/settings.json", '\ufeff{"theme": "dark",}\r\n')
        (box.home / ".pi").symlink_to("dotfiles")
        expected["theme"] = "dark"
    box.write("overlay/settings.json", '\ufeff// Mine.\r\n{"key": "secret"}\r\n// The end.')
    box.script("pi", 'cp "$PI_CODING_AGENT_DIR/settings.json" seen')
    agent = box.spawn("Hello.", "--config-dir", "overlay", harness="pi")
    box.wait(agent, code=1)
    assert (box.work / "seen").exists(), box.status(agent)["message"]
    assert json.loads((box.work / "seen").read_text()) == expected
    until(lambda: not list(box.state_dir.glob("agents/*/home/settings.json")), "the copy to go")


def test_closing_leaves_a_replacing_directory_alone(box):
    settings = box.write("own/opencode.json", {})
    box.script("opencode", 'cp "$XDG_CONFIG_HOME/opencode/opencode.json" seen')
    agent = box.spawn("Hello.", "--config-dir", "own", "--config-mode", "replace", harness="opencode")
    box.wait(agent, code=1)
    box.until_status(agent, open=False)
    box.ctl("rm", agent)
    until(lambda: not list(box.state_dir.glob("*/*/home")), "its config dir to go")
    assert settings.read_text() == (box.work / "seen").read_text()


def test_codex_overlay_that_turns_hooks_off_is_refused(box):
    config = box.write("overlay/config.toml", "[features]\r\nhooks = false\r\n")
    box.script("codex", "exit 1")
    agent = box.spawn("Hello.", "--config-dir", "overlay", harness="codex")
    box.wait(agent, code=1)
    assert f"{config} turns hooks off" in box.status(agent)["message"]


class Refresher:
    """An agent whose program stands still, so that the test can treat its config dir as a token refresh does."""

    def __init__(self, box, source=".pi/agent/auth.json"):
        self.box, self.base = box, box.home / ".pi/agent/auth.json"
        if source:
            box.write(box.home / source, "first")
        latch = box.latch()
        box.script("pi", f'echo "$PI_CODING_AGENT_DIR" >where; subagentctl signal ready; {latch.command}')
        self.agent = box.spawn("Hello.", "--config-dir", box.write("overlay/AGENTS.md", "").parent, harness="pi")
        latch.reached()
        self.link = Path((box.work / "where").read_text().strip()) / "auth.json"

    def refresh(self, token):
        self.box.write(self.link.with_name("draft"), token, 0o600).rename(self.link)

    def until_linked(self):
        until(self.link.is_symlink, "the link to be restored")


def test_refreshed_login_goes_back_at_once(box):
    dotfile = box.home / "dotfiles/auth.json"
    (box.home / ".pi/agent").mkdir(parents=True)
    (box.home / ".pi/agent/auth.json").symlink_to(dotfile)
    refresher = Refresher(box, dotfile)
    assert refresher.link.is_symlink()
    for token in ("second", "third"):
        refresher.refresh(token)
        refresher.until_linked()
        assert (refresher.link.read_text(), dotfile.read_text()) == (token, token)
    assert refresher.base.is_symlink()
    assert dotfile.stat().st_mode & 0o777 == 0o600
    assert os.listdir(dotfile.parent) == ["auth.json"]


@pytest.mark.parametrize("linked", [False, True])
def test_first_login_goes_to_the_base(box, linked):
    if linked:
        (box.home / ".pi/agent").mkdir(parents=True)
        (box.home / ".pi/agent/auth.json").symlink_to("../../auth.json")
    refresher = Refresher(box, source=None)
    refresher.refresh("first")
    refresher.until_linked()
    assert (refresher.base.read_text(), refresher.base.is_symlink()) == ("first", linked)


@pytest.mark.programs("pi")
def test_a_later_login_in_the_base_reaches_the_agent(box, model, program):
    base = box.home / program.config_dir / "auth.json"
    base.unlink(missing_ok=True)
    overlay = box.write("overlay/AGENTS.md", "").parent
    agent = program.spawn(f"Hello. {model.script('One.')}", "--config-dir", overlay, "--backend", "spawn")
    box.wait(agent)
    box.until_status(agent, open=False)
    (own,) = box.state_dir.glob("agents/*/home/auth.json")
    assert not own.is_symlink()
    box.write(base, {"other": {"type": "api_key", "key": "dummy"}})
    box.send(agent, f"Again. {model.script('Two.')}")
    assert box.wait(agent) == "Two."
    assert own.resolve() == base


@pytest.mark.parametrize("newer", ["agent's", "user's"])
def test_both_logins_are_kept_when_both_changed_while_the_daemon_was_dead(box, newer):
    refresher = Refresher(box)
    box.kill()
    refresher.refresh("agent's")
    refresher.base.write_text("user's")
    os.utime(refresher.base if newer == "agent's" else refresher.link, (1, 1))
    box.start()
    refresher.until_linked()
    (aside,) = refresher.base.parent.glob("auth.json.*")
    assert refresher.base.read_text() == newer
    assert {aside.read_text(), newer} == {"agent's", "user's"}
    until(lambda: str(aside) in box.ctl("logs", refresher.agent).stdout, "the warning")


def test_agent_stays_until_its_login_is_safe(box):
    box.configure(retention="1ms")
    refresher = Refresher(box)
    refresher.base.unlink()
    refresher.base.mkdir()
    refresher.refresh("second")
    box.ctl("stop", refresher.agent)
    box.until_status(refresher.agent, open=False)
    assert "cannot go back to" in box.ctl("rm", "--force", refresher.agent, code=1).stderr
    assert "cannot go back to" in box.json("gc")["kept"][0]["reason"]
    assert refresher.link.read_text() == "second"

    refresher.base.rmdir()
    box.ctl("rm", refresher.agent)
    assert refresher.base.read_text() == "second"


def test_children_do_not_inherit_the_redirect(box):
    child = "subagentctl spawn general 'echo ${PI_CODING_AGENT_DIR-unset}' --harness shell --wait"
    box.script("pi", f"{child} >draft; mv draft seen; {box.latch().command}")
    box.spawn("Hello.", "--config-dir", box.write("overlay/AGENTS.md", "").parent, harness="pi")
    until((box.work / "seen").exists, "the child's answer")
    assert (box.work / "seen").read_text() == "unset\n"


def test_children_get_the_users_own_value_of_each_redirected_variable(box):
    own = box.write(box.home / "own.json", "{}")
    box.env["OPENCODE_CONFIG"] = str(own)
    show = "echo $OPENCODE_CONFIG ${OPENCODE_TUI_CONFIG-unset} $XDG_CONFIG_HOME"
    child = f"subagentctl spawn general '{show}' --harness shell --wait"
    box.script("opencode", f"{child} >draft; mv draft seen; {box.latch().command}")
    box.spawn("Hello.", "--config-dir", box.write("overlay/AGENTS.md", "").parent, harness="opencode")
    until((box.work / "seen").exists, "the child's answer")
    assert (box.work / "seen").read_text().split() == [str(own), "unset", box.env["XDG_CONFIG_HOME"]]
