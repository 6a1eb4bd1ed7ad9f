"""The real coding programs. Each module here is named after a harness and defines its `Profile`."""

import importlib
import pkgutil

from support import CACHE

NAMES = [module.name for module in pkgutil.iter_modules(__path__)]


class NotInstalled(Exception):
    pass


def profile(name):
    return importlib.import_module(f"{__name__}.{name}").Profile


def having(trait):
    """The names of the programs whose profile has this attribute set."""
    return [name for name in NAMES if getattr(profile(name), trait)]


def set_up(name, box, model):
    """Installs a program in the box, pointed at the model server, with `box.work` trusted."""
    return profile(name)(name, box, model)


class Program:
    # What it needs from the cache's bin/, beside the program that has the harness's name.
    needs = ("node",)
    # Part of its question about an untrusted folder, or None if it never asks.
    trust_question = None
    # Its tool for shell commands, as `status` names it.
    shell_tool = None
    # The user's settings under HOME, which must stay byte for byte.
    settings_files = ()
    # A model other than the default: the value for --model, and the name that the server then sees.
    other_model = None
    # Part of its dialog for a shell command's permission, and the key that allows it.
    approval = None
    # The flags with which it commits without asking.
    committing = ()
    # Its config dir under HOME, if `--config-dir` can be laid over that.
    config_dir = None
    # The values of --backend that it takes.
    backends = ("tmux", "spawn")
    # The key with which a person interrupts it.
    interrupt_key = "Escape"
    # Whether a denied request ends the prompt, and whether the model still sees a prompt that was interrupted.
    denial_stops = False
    keeps_cancelled_prompts = True

    def __init__(self, name, box, model):
        self.name, self.box, self.model = name, box, model
        for command in (name, *self.needs):
            if not (CACHE / "bin" / command).exists():
                raise NotInstalled(f"{command} is not installed; `./dev tools {command}` says why")
            (box.bin / command).unlink(missing_ok=True)
            (box.bin / command).symlink_to(CACHE / "bin" / command)
        self.configure(trusted=[box.work])

    def spawn(self, prompt, *flags, **options):
        return self.box.spawn(prompt, *flags, harness=self.name, **options)

    def interrupt(self, agent):
        """Interrupts it as a person in the window does."""
        self.box.tmux("send-keys", "-t", self.box.pane(agent), self.interrupt_key)

    def configure(self, trusted):
        """Writes settings with which it starts without a dialog in the `trusted` directories."""
        raise NotImplementedError

    def distrust(self):
        """Makes it ask whether to trust `box.work`, which must be a repository."""
        self.configure(trusted=[])

    def choose_other_model(self, directory):
        """Writes settings into a config dir that choose `other_model`, and say nothing else."""
        raise NotImplementedError

    def shell(self, command):
        """The Tool with which the model runs a shell command."""
        raise NotImplementedError

    def asking_shell(self, command):
        """The Tool with which the model runs a shell command that needs permission."""
        return self.shell(command)

    def read(self, path):
        """The Tool with which the model reads a file."""
        return self.shell(f"cat {path}")

    def write(self, path, content):
        """The Tool with which the model creates a file of whole lines."""
        raise NotImplementedError
