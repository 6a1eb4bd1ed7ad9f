"""Rows that time a command beside its socket method, and remember which ones have been timed."""

import time

from bench import SETTLE, command, medians, milliseconds, row

ROUNDS = 5
# In a row's words and parameters, this stands for what its `fresh` returns.
FRESH = object()


class Table:
    def __init__(self, box, timed):
        self.box, self.timed = box, timed
        self.client = box.rpc()
        self.caller = {"cwd": str(box.work), "environ": [f"{name}={value}" for name, value in box.env.items()]}

    def reconnect(self):
        self.client.close()
        self.client = self.box.rpc()

    def row(
        self, label, words=None, method=None, params=None, *, fresh=lambda: None, rounds=ROUNDS, peers=None, **options
    ):
        """`fresh` runs before each trial, untimed, to make what the trial uses up. `options` are those of `command`."""

        def whole():
            made = fresh()
            return command(self.box, "subagentctl", *(made if word is FRESH else word for word in words), **options)()

        def call():
            made = fresh()
            # As before a command, what `fresh` began must end first.
            time.sleep(SETTLE if made else 0)
            given = {key: made if value is FRESH else value for key, value in (params or {}).items()}
            return milliseconds(lambda: self.client.call(method, **given))

        trials = ({"command": whole} if words else {}) | ({method: call} if method else {})
        times = medians(trials | (peers or {}), rounds)
        row(label, times.pop("command" if words else method), "ms", peers=times)
        self.timed |= {words and words[0], method}

    def other(self, label, trial, *names, rounds=ROUNDS):
        """A row with a trial of its own, which covers the named commands and methods."""
        row(label, medians({label: trial}, rounds)[label], "ms")
        self.timed.update(names)
