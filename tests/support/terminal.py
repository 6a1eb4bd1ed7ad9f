"""Runs a command as the foreground job of a terminal of its own."""

import contextlib
import os
import re
import termios
import threading
import unicodedata

from support import PATIENCE, until

CONTROL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r")


def width(text):
    """The columns that text takes on a terminal."""
    return sum(2 if unicodedata.east_asian_width(character) == "W" else 1 for character in text)


class Terminal:
    def __init__(self, box, *argv, columns=100, rows=30, **options):
        self._master, slave = os.openpty()
        termios.tcsetwinsize(slave, (rows, columns))
        streams = {"stdin": slave, "stdout": slave, "stderr": slave}
        self.child = box.popen("setsid", "--ctty", *argv, **streams | options)
        os.close(slave)
        self._output = b""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with contextlib.suppress(OSError):
            while data := os.read(self._master, 65536):
                self._output += data

    @property
    def raw(self):
        """Everything that was written to the terminal."""
        return self._output.decode(errors="replace")

    @property
    def text(self):
        """The same without colours and cursor movements."""
        return CONTROL.sub("", self.raw)

    def expect(self, text, times=1):
        try:
            until(lambda: self.text.count(text) >= times)
        except TimeoutError:
            raise AssertionError(f"{text!r} did not appear in:\n{self.text[-2000:]}") from None

    def type(self, keys):
        os.write(self._master, keys.encode())

    def finish(self, code=0):
        """Waits for the command to exit with `code`, and returns the text."""
        returned = self.child.wait(PATIENCE)
        self._reader.join(PATIENCE)
        os.close(self._master)
        assert returned == code, f"exit {returned}, not {code}:\n{self.text[-2000:]}"
        return self.text
