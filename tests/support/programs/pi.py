from support.model import Tool
from support.programs import Program


class Profile(Program):
    trust_question = "trust project folder"
    shell_tool = "bash"
    settings_files = (".pi/agent/models.json", ".pi/agent/trust.json")
    approval = ("Allow this?", "Enter")
    config_dir = ".pi/agent"
    other_model = ("scripted/other", "other")

    def configure(self, trusted):
        self.box.env["PI_OFFLINE"] = "1"
        directory = self.box.home / ".pi/agent"
        provider = {
            "baseUrl": f"{self.model.url}/v1",
            "api": "openai-completions",
            "apiKey": "dummy-key",
            "models": [{"id": name, "contextWindow": 128000, "reasoning": True} for name in ("usual", "other")],
        }
        self.box.write(directory / "models.json", {"providers": {"scripted": provider}})
        self.box.write(directory / "settings.json", {"defaultProvider": "scripted", "defaultModel": "usual"})
        self.box.write(directory / "trust.json", {str(path): True for path in trusted})

    def distrust(self):
        super().distrust()
        # pi asks only about a project that has something for it to load.
        self.box.write(".pi/settings.json", {})

    def choose_other_model(self, directory):
        self.box.write(directory / "settings.json", {"defaultModel": "other"})

    def shell(self, command):
        return Tool("bash", {"command": command})

    def read(self, path):
        return Tool("read", {"path": str(path)})

    def write(self, path, content):
        return Tool("write", {"path": str(path), "content": content})
