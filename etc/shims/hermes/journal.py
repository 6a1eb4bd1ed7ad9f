"""The journal, the inbox and replies. All are files in the agent's directory, so the daemon need not be running."""

import errno
import fcntl
import json
import os
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

# The standard library has no inotify, and Hermes looks at its own input ten times a second.
POLL_SECONDS = 0.05
FULL_DISK_PAUSE_SECONDS = 0.25

DIRECTORY = Path(os.environ["SUBAGENT_RUNTIME"])
LAUNCH = int(os.environ["SUBAGENT_LAUNCH"])


def report(event: str, **members: object) -> None:
    """Appends a record; daemon/harness/report.h says what each means. On a full disk it waits for room."""
    record = {"event": event, **members, "launch": LAUNCH, "time": time.time_ns() // 1_000_000}
    # The first newline closes whatever a killed writer left unfinished.
    rest = f"\n{json.dumps(record)}\n".encode()
    with (DIRECTORY / "status.jsonl").open("ab", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        while rest:
            try:
                rest = rest[file.write(rest) :]
            except OSError as error:
                if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                    raise
                time.sleep(FULL_DISK_PAUSE_SECONDS)


def read(name: str) -> str | None:
    try:
        return (DIRECTORY / name).read_bytes().decode(errors="replace")
    except FileNotFoundError:
        return None


def take(name: str) -> str | None:
    """Reads and removes a file. The daemon withdraws one by removing it too, and only one of us can succeed."""
    text = read(name)
    if text is None:
        return None
    try:
        (DIRECTORY / name).unlink()
    except FileNotFoundError:
        return None
    return text


@contextmanager
def blocked(kind: str, text: str, deliver: Callable[[str, str], bool] | None = None) -> Iterator[None]:
    """Reports a request for as long as the block runs.

    `deliver` gets the verdict and text of a `subagentctl answer`, and is called again until it returns true.
    """
    request, over = secrets.token_hex(4), threading.Event()

    def relay(deliver: Callable[[str, str], bool]) -> None:
        reply = None
        while not over.wait(POLL_SECONDS):
            reply = reply or json.loads(take(f"reply-{request}") or "null")
            if reply and deliver(reply["verdict"], reply.get("text") or ""):
                return

    names = {"id": request} if deliver else {}
    report("blocked", name=kind, text=text, **names)
    if deliver:
        threading.Thread(target=relay, args=(deliver,), daemon=True).start()
    try:
        yield
    finally:
        over.set()
        report("unblocked", **names)
