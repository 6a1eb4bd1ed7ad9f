"""Runs a measurement on real coding programs."""

from bench import skipped
from support import programs
from support.box import Box
from support.model import Model


def on_each(names, measure):
    """Calls `measure(box, model, program)` for each that is installed, in a repository of its own."""
    for name in names:
        with Model() as model, Box() as box:
            box.repo()
            try:
                measure(box, model, programs.set_up(name, box, model))
            except programs.NotInstalled as reason:
                skipped(reason)
