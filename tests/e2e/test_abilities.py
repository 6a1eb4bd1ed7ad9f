"""The manual's table of abilities is what the harnesses declare, and a flag beyond them is refused."""

import re
from pathlib import Path

FLAGS = {"provider": ["--provider", "x"], "thinking": ["--thinking", "low"], "headless": ["--backend", "spawn"]}


def test_table_matches_and_the_rest_is_refused(box):
    manual = (Path(__file__).parents[2] / "docs/harnesses.md").read_text()
    table = re.search(r"## Abilities\n\n((?:\|.*\n)+)", manual)[1]
    header, _, *rows = ([cell.strip() for cell in row.split("|")[1:-1]] for row in table.splitlines())
    documented = {
        name: {ability for row in rows if row[column] for ability in re.findall("`(.+?)`", row[0])}
        for column, name in enumerate(header[1:], 1)
    }
    declared = {each["id"]: set(each["abilities"]) for each in box.json("harnesses") if each["id"] != "shell"}
    assert documented == declared

    for name, abilities in declared.items():
        for ability in FLAGS.keys() - abilities:
            refusal = box.ctl("spawn", "general", "Hello.", "--harness", name, *FLAGS[ability], code=2).stderr
            assert f"the {name} harness does not support" in refusal
