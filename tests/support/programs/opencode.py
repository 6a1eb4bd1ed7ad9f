from support import until
from support.model import Tool
from support.programs import Program

SCHEMA = {"$schema": "https://opencode.ai/config.json"}

# Each would go to the network, or costs seconds at every start.
QUIET = {
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
    "npm_config_offline": "true",
}


class Profile(Program):
    needs = ()
    shell_tool = "bash"
    settings_files = (".config/opencode/opencode.json",)
    approval = ("Allow once", "Enter")
    config_dir = ".config/opencode"
    other_model = ("scripted/other", "other")
    backends = ("tmux",)

    def interrupt(self, agent):
        for hint in ("esc interrupt", "esc again to interrupt"):
            until(lambda hint=hint: hint in self.box.screen(agent), hint)
            super().interrupt(agent)

    def configure(self, trusted, **settings):
        self.box.env.update(QUIET)
        # Reading its built-in catalogue of models takes more than half of the time of a start.
        self.box.env["OPENCODE_MODELS_PATH"] = str(self.box.write(self.box.root / "no-models.json", {}))
        directory = self.box.home / self.config_dir
        model = {"reasoning": True, "limit": {"context": 128000, "output": 8000}}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy-key"},
            "models": {"usual": model, "other": model},
        }
        usual = {"provider": {"scripted": provider}, "enabled_providers": ["scripted"], "model": "scripted/usual"}
        self.box.write(directory / "opencode.json", {**SCHEMA, **usual, "snapshot": False, **settings})
        # As after its first start, which installs this package.
        package = {"dependencies": {"@opencode-ai/plugin": "*"}}
        self.box.write(directory / "package.json", package)
        self.box.write(directory / "package-lock.json", {"packages": {"": package}})
        (directory / "node_modules").mkdir(exist_ok=True)

    def choose_other_model(self, directory):
        self.box.write(directory / "opencode.json", {"model": "scripted/other"})

    def shell(self, command):
        return Tool("bash", {"command": command, "description": "A command"})

    def read(self, path):
        return Tool("read", {"filePath": str(path)})

    def write(self, path, content):
        return Tool("write", {"filePath": str(path), "content": content})
