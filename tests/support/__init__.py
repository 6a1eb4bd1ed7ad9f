"""What the end-to-end tests and the benchmark share. docs/development.md shows how to use it."""

import os
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SUBAGENT_BUILD", ROOT / "build/debug"))
CACHE = Path(os.environ.get("SUBAGENT_DEV_CACHE", ROOT / ".cache"))

# How long anything may take before a test gives up on it. Generous, since no test asserts on speed.
PATIENCE = 60


def until(condition, what=None, timeout=PATIENCE):
    """Polls `condition` until it returns something true, and returns that."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up after {timeout} s waiting for {what or condition}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value
