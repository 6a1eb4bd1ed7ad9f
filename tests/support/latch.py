import fcntl
import os

from support import until


class Latch:
    """Holds shell scripts at `command` until the test opens it."""

    def __init__(self, path):
        self._path = path
        self._lock = os.open(path, os.O_RDONLY | os.O_CREAT)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        self.command = f"{{ echo >>{path}; flock -s {path} true; }}"

    def reached(self, times=1):
        """Waits until scripts have come to the latch this often."""
        until(lambda: self._path.stat().st_size >= times, f"{times} to reach the latch")

    def open(self):
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None
