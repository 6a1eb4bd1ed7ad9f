from support import CACHE
from support.model import Tool
from support.programs import Program

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "model": {"name": "gemini-2.5-pro"},
    # Its spinner costs more processor time than all the rest.
    "ui": {"showSpinner": False},
}


class Profile(Program):
    trust_question = "do you trust"
    shell_tool = "run_shell_command"
    settings_files = (".gemini/settings.json", ".gemini/trustedFolders.json")
    approval = ("Allow execution", "Enter")
    config_dir = ".gemini"
    other_model = ("gemini-2.5-flash-lite", "gemini-2.5-flash-lite")
    committing = ("--permissions", "bypass")
    keeps_cancelled_prompts = False
    backends = ("tmux",)
    denial_stops = True

    def configure(self, trusted):
        self.box.env |= {
            "GEMINI_API_KEY": "dummy-key",
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            # Both only shorten its start.
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "NODE_COMPILE_CACHE": str(CACHE / "opt/gemini/compiled"),
        }
        directory = self.box.home / self.config_dir
        self.box.write(directory / "settings.json", SETTINGS)
        self.box.write(directory / "trustedFolders.json", {str(path): "TRUST_FOLDER" for path in trusted})

    def choose_other_model(self, directory):
        self.box.write(directory / "settings.json", {"model": {"name": self.other_model[0]}})

    def shell(self, command):
        return Tool("run_shell_command", {"command": command})

    def read(self, path):
        return Tool("read_file", {"file_path": str(path)})

    def write(self, path, content):
        return Tool("write_file", {"file_path": str(path), "content": content})
