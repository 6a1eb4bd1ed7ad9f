"""Hermes asks only about commands that look dangerous, so --permissions is enforced here, before each call."""

import json
import subprocess
from pathlib import Path
from typing import Any

from .dialogs import Dialogs

# The last one only starts an agent, whose calls come here in their turn.
READING_TOOLS = frozenset(
    {"read_file", "search_files", "web_search", "web_extract", "skills_list", "skill_view", "session_search"}
    | {"vision_analyze", "todo", "clarify", "delegate_task"}
)


def subject(args: dict[str, Any]) -> str:
    """What a call works on, for a person."""
    value = args.get("command") or args.get("pattern") or args.get("path")
    return value if isinstance(value, str) else json.dumps(args, ensure_ascii=False)


def _writes_one_file(tool: str, args: dict[str, Any]) -> bool:
    return tool in ("write_file", "patch") and args.get("mode", "replace") == "replace" and "path" in args


class Gate:
    def __init__(self, settings: dict[str, Any], dialogs: Dialogs) -> None:
        self.mode, self.guard, self.dialogs = settings["permissions"], settings["guard"], dialogs
        self.guarded = frozenset(settings["guarded_names"])
        self.root = Path.cwd()

    def refusal(self, tool: str, args: dict[str, Any]) -> str | None:
        """What the model is told in place of the call's result, or None if it may run."""
        if self.mode in (None, "bypass") or tool in READING_TOOLS:
            return None
        if self.mode == "read-only":
            return self._refuse_writing(args) if tool == "terminal" else "This agent is read-only."
        if self.mode == "edit" and self._confine(tool, args):
            return None
        # No one argument is known to say what another tool would do, nor a patch that names its own files.
        plain = tool == "terminal" or _writes_one_file(tool, args)
        return self.dialogs.ask_permission(tool, subject(args) if plain else json.dumps(args, ensure_ascii=False))

    def _refuse_writing(self, args: dict[str, Any]) -> str | None:
        payload = json.dumps({"tool_input": args})
        verdict = subprocess.run([self.guard], input=payload, capture_output=True, text=True, check=False)
        return None if verdict.returncode == 0 else verdict.stderr or "This agent is read-only."

    def _confine(self, tool: str, args: dict[str, Any]) -> bool:
        """Whether a call changes only a file under `root`. If so its path is pinned, since a `cd` would move it."""
        if not _writes_one_file(tool, args):
            return False
        from tools.file_tools import _resolve_path_for_task  # type: ignore[import-not-found]

        file = Path(_resolve_path_for_task(args["path"], self.dialogs.cli.session_id)).resolve()
        if not file.is_relative_to(self.root) or self.guarded.intersection(file.relative_to(self.root).parts):
            return False
        args["path"] = str(file)
        return True
