"""The demo is the first thing that a new user runs."""

import pytest

from support import ROOT
from support.model import DEFAULT_ANSWER


def test_demo_shows_answers_and_leaves_nothing(box):
    output = box.run(ROOT / "tests/demo.sh", cwd=ROOT).stdout
    assert "size done\nlargest done\ndocs done\n" in output
    assert "development.md" in output
    assert not box.state_dir.exists()


@pytest.mark.programs("claude")
def test_demo_on_a_real_program(box, program):
    assert box.run(ROOT / "tests/demo.sh", "--harness", program.name).stdout.count(DEFAULT_ANSWER) == 4
