"""Command Code needs an account, so a stand-in takes its place unless `./dev verify-cmd` provides one."""

import os
import re
import shutil

from support import standin
from support.model import Tool
from support.programs import Program

KEY = os.environ.get("SUBAGENT_TEST_CMD_KEY")


class Profile(Program):
    trust_question = "do you trust the files in this folder"
    shell_tool = "shell_command"
    settings_files = (".commandcode/settings.json", ".commandcode/providers.json")
    approval = ("Execute Shell Command", "Enter")
    committing = ("--permissions", "bypass")
    config_dir = ".commandcode"
    other_model = ("scripted/other", "other")
    backends = ("tmux",)
    denial_stops = True
    keeps_cancelled_prompts = False

    def __init__(self, name, box, model):
        super().__init__(name, box, model)
        self.real = (box.bin / name).readlink()
        if KEY:
            box.env["COMMAND_CODE_API_KEY"] = KEY
        else:
            (box.bin / name).unlink()
            box.script(name, f'exec node --no-warnings "{standin.HERE}/command-code.mjs" "$@"')

    def configure(self, trusted, **settings):
        directory = self.box.home / self.config_dir
        # It does not tell a mod the size of the context, so the usual model has a name that the daemon knows.
        provider = {"baseURL": f"{self.model.url}/v1", "apiKey": False, "models": {"gpt-4o": {}, "other": {}}}
        self.box.write(directory / "providers.json", {"provider": {"scripted": provider}})
        self.box.write(directory / "config.json", {"localOnly": True, "model": "scripted/gpt-4o"})
        self.box.write(directory / "settings.json", {"mods": {"disabled": ["titling", "learning"]}, **settings})
        shutil.rmtree(directory / "projects", ignore_errors=True)
        for path in trusted:
            (directory / "projects" / "-".join(re.findall(r"[a-z\d]+", str(path).lower()))).mkdir(parents=True)

    def choose_other_model(self, directory):
        self.box.write(directory / "config.json", {"model": "scripted/other"})

    def shell(self, command):
        return Tool("shell_command", {"command": command})

    def read(self, path):
        return Tool("read_file", {"file_path": str(path)})

    def write(self, path, content):
        return Tool("write_file", {"file_path": str(path), "content": content})
