"""The examples of docs/custom-harnesses.md, taken from the page and run as they stand."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/custom-harnesses.md"


def test_examples(box):
    box.repo()
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", PAGE.read_text(), re.MULTILINE | re.DOTALL)
    for language, text in blocks:
        if language != "console":
            name = re.search(r"^# (harnesses/[\w.]+)", text, re.MULTILINE)[1]
            box.write(box.config_dir / name, text, 0o755 if language == "sh" else None)
    box.start()

    sessions = "".join(text for language, text in blocks if language == "console")
    for command, output in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", sessions, re.MULTILINE):
        assert (command, box.run("sh", "-c", command).stdout) == (command, output)
    status = box.status("lookup")
    assert (status["prompt"], status["message"]) == (2, "The search was not allowed.")
