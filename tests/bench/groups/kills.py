"""A thousand kills of the daemon while agents take prompts."""

import os

from bench import row
from support.box import Box
from support.kills import storm

ONLY_WHEN_NAMED = True


def run():
    with Box() as box:
        tally = storm(box, kills=1200, seed=int(os.environ.get("SEED", "1")))
    row("kills", tally.kills)
    row("prompts run once, with the right answer", len(tally.sent) - tally.unknown)
    row("prompts that ended as delivery_unknown", tally.unknown, goal="0", met=tally.unknown == 0)
