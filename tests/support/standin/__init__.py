"""A custom harness whose program does what its prompt says, for faults that a real program cannot show on demand.

Lines of a prompt that start with "$ " are run as one shell script. Its output is the answer, or the error if it exits
with a failure. It can call `subagentctl signal`, kill the stand-in ($PPID), or read what is typed meanwhile. Any other
prompt is answered with "echo: " and the prompt. C-c ends the script, and nothing is signalled.
"""

import json
import sys
from pathlib import Path

HERE = Path(__file__).parent


class StandIn:
    def __init__(self, box, name="standin"):
        self.box, self.name = box, name
        self.records = box.root / f"{name}-records"
        self.records.mkdir()
        self.configure()

    def configure(self, *options, **manifest):
        """Writes the manifest. `options` are those of agent.py; a key set to None is left out."""
        command = [sys.executable, "-ISB", str(HERE / "agent.py"), str(self.records), *map(str, options)]
        usual = {
            "command": command,
            "resume_command": [*command, "--resumed"],
            "prompt": "paste",
            "completion": "signal",
            "role": "none",
            "stop_keys": ["C-c"],
        }
        self.box.manifest(self.name, **{key: value for key, value in (usual | manifest).items() if value is not None})

    def spawn(self, prompt, *flags, **options):
        return self.box.spawn(prompt, *flags, harness=self.name, **options)

    def recorded(self, ref, kind):
        """The values of one kind that the agent's program has recorded, over all its launches."""
        lines = [line for path in self.records.glob(f"{ref}*") for line in path.read_text().split("\n")[:-1]]
        return [value for recorded_kind, value in map(json.loads, lines) if recorded_kind == kind]

    def launches(self, ref):
        """For each launch: pid, cwd, environment and resumed."""
        return self.recorded(ref, "launch")

    def prompts(self, ref):
        return self.recorded(ref, "prompt")

    def typed(self, ref):
        """Everything that reached its terminal."""
        return "".join(self.recorded(ref, "input"))


def install_light(box, name="light"):
    """A stand-in of which hundreds can run at once. A prompt is one line of shell, and its output is the answer."""
    command = [str(HERE / "light.sh")]
    box.manifest(name, command=command, resume_command=command, prompt="literal", completion="signal", role="none")
    return name


def asking(kind, text):
    """A prompt on which the stand-in blocks, and then answers "got " and what it was told."""
    return f'$ subagentctl signal blocked --kind {kind} "{text}"; read answer; echo "got $answer"'
