"""The examples of the README and docs/, taken from the pages."""

import re
import subprocess
from typing import NamedTuple

from support import ROOT

PAGES = {path.stem: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
FENCE = re.compile(r"^```(\w*)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)
# What differs from run to run: an ellipsis, a job's id, an agent's or a commit's, an age or figure, and padding.
VARIABLE = re.compile(r"(\.\.\.\n?|\b[0-9a-z]{8}-[0-9a-f]{8}\b|\b[0-9a-f]{8}\b|\b\d+[smh]$|\d{4,}| +)", re.MULTILINE)


class Block(NamedTuple):
    page: str
    language: str
    text: str


BLOCKS = [Block(page, *found) for page, path in PAGES.items() for found in FENCE.findall(path.read_text())]


def example(page, words):
    """The one block of a page that has these words."""
    (text,) = [block.text for block in BLOCKS if block.page == page and words in block.text]
    return text


def run(box, script, **options):
    """Runs a `sh` block, every command of which must succeed, and returns its output."""
    return box.run("bash", "-e", "-o", "pipefail", "-c", script, **options).stdout


class Console:
    """Plays `console` blocks in turn. It follows `cd`, and gives a command the real id for one that the page shows."""

    def __init__(self, box):
        self.box, self.cwd, self.ids = box, box.work, {}

    def play(self, text, abridged=False):
        """Each command must print what is shown, and succeed unless that is an error. `abridged` shows only a start."""
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE):
            printed = self._run(command, fails=shown.startswith("subagentctl:"))
            self.compare(shown.partition("\n")[0] + "..." if abridged else shown, printed)

    def compare(self, shown, printed):
        parts = VARIABLE.split(re.sub("/home/(you|me)", str(self.box.home), shown))
        pattern = "".join(_stand_in(part) if at % 2 else re.escape(part) for at, part in enumerate(parts))
        match = re.fullmatch(pattern + "?" * pattern.endswith("\n"), printed, re.DOTALL)
        assert match, f"the page shows:\n{shown}\nbut this was printed:\n{printed}"
        for theirs, real in zip(parts[1::2], match.groups(), strict=True):
            if re.fullmatch("[0-9a-f]{8}", theirs):
                assert self.ids.setdefault(theirs[:4], real) == real, f"{theirs} stands for two ids"

    def _run(self, command, fails):
        command = re.sub(r"\b[0-9a-f]{4}\b", lambda word: self.ids.get(word[0], word[0]), command)
        where = self.box.root / "tmp/cwd"
        result = self.box.run(
            "bash", "-c", f"trap 'pwd >{where}' EXIT; {command}", cwd=self.cwd, stderr=subprocess.STDOUT, code=None
        )
        assert bool(result.returncode) == fails, f"{command}: exit {result.returncode}\n{result.stdout}"
        self.cwd = where.read_text().strip()
        return result.stdout


def _stand_in(part):
    return "(.*)" if part.startswith("...") else "( +)" if part.isspace() else r"([0-9a-z-]+)"
