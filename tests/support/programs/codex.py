import json

from support.model import Tool
from support.programs import Program

CONFIG = """\
model_provider = "scripted"

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0

# Codex adds this at its first start, whoever starts it.
[tui]
screen_reader_detection_done = true
"""


class Profile(Program):
    trust_question = "trust this folder"
    shell_tool = "Bash"
    settings_files = (".codex/config.toml",)
    approval = ("Would you like to run", "y")
    config_dir = ".codex"
    other_model = ("scripted-other", "scripted-other")

    def configure(self, trusted):
        self.box.env["SCRIPTED_KEY"] = "dummy-key"
        projects = "".join(f'\n[projects.{json.dumps(str(path))}]\ntrust_level = "trusted"\n' for path in trusted)
        self.box.write(self.box.home / ".codex/config.toml", CONFIG.format(url=self.model.url) + projects)

    def choose_other_model(self, directory):
        self.box.write(directory / "config.toml", f'model = "{self.other_model[0]}"\n')

    def shell(self, command, **options):
        return self._call("exec_command", {"cmd": command, "yield_time_ms": 30000, **options})

    def asking_shell(self, command):
        return self.shell(command, sandbox_permissions="require_escalated", justification="May I?")

    def write(self, path, content):
        lines = "".join(f"+{line}\n" for line in content.splitlines())
        return self._call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n")

    def _call(self, function, argument):
        # The default model has one tool, which takes JavaScript.
        return Tool("exec", f"text(await tools.{function}({json.dumps(argument)}))", namespace="functions")
