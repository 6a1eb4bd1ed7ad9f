from support.model import Tool
from support.programs import Program

CONFIG = """\
model:
  provider: custom
  base_url: {url}/v1
  api_key: dummy-key
  default: usual
  context_length: 128000
agent:
  api_max_retries: 1
  verify_on_stop: false
# Each of these would go to the network.
security: {{tirith_enabled: off, allow_lazy_installs: no}}
"""


class Profile(Program):
    needs = ()
    shell_tool = "terminal"
    settings_files = (".hermes/config.yaml",)
    approval = ("Allow once", "Enter")
    config_dir = ".hermes"
    other_model = ("other", "other")
    backends = ("tmux",)
    interrupt_key = "C-c"

    def configure(self, trusted):
        self.box.write(self.box.home / ".hermes/config.yaml", CONFIG.format(url=self.model.url))

    def choose_other_model(self, directory):
        self.box.write(directory / "config.yaml", "model:\n  default: other\n")

    def shell(self, command):
        return Tool("terminal", {"command": command})

    def read(self, path):
        return Tool("read_file", {"path": str(path)})

    def write(self, path, content):
        return Tool("write_file", {"path": str(path), "content": content})
