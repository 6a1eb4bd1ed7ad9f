from support.model import Tool
from support.programs import Program


class Profile(Program):
    trust_question = "trust this"
    shell_tool = "Bash"
    settings_files = (".claude/settings.json",)
    approval = ("Do you want to proceed?", "Enter")
    config_dir = ".claude"
    committing = ("--permissions", "bypass")
    other_model = ("claude-haiku-4-5", "claude-haiku-4-5")

    def configure(self, trusted):
        self.box.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_AUTH_TOKEN": "dummy-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            # Without it, bypass mode is refused to root.
            "IS_SANDBOX": "1",
        }
        projects = {str(path): {"hasTrustDialogAccepted": True} for path in trusted}
        self.box.write(self.box.home / ".claude.json", {"hasCompletedOnboarding": True, "projects": projects})
        self.box.write(self.box.home / ".claude/settings.json", {"spinnerTipsEnabled": False})

    def choose_other_model(self, directory):
        self.box.write(directory / "settings.json", {"model": self.other_model[0]})

    def shell(self, command):
        return Tool("Bash", {"command": command})

    def read(self, path):
        return Tool("Read", {"file_path": str(path)})

    def write(self, path, content):
        return Tool("Write", {"file_path": str(path), "content": content})
