"""Puts each of Hermes's dialogs to the daemon's clients as well as to the window. The first answer counts."""

import threading
from collections.abc import Callable
from typing import Any

from . import journal


class Dialogs:
    def __init__(self, cli: Any) -> None:
        self.cli = cli
        self._show_approval, self._show_question = cli._approval_callback, cli._clarify_callback
        self._one_at_a_time = threading.RLock()
        self._allowed: str | None = None
        self._remark = ""
        cli._approval_callback, cli._clarify_callback = self._approve, self._clarify
        cli._sudo_password_callback = self._keyed("Hermes asks for the sudo password", cli._sudo_password_callback)
        cli._secret_capture_callback = self._keyed("Hermes asks for a secret", cli._secret_capture_callback)

    def ask_permission(self, tool: str, subject: str) -> str | None:
        """The refusal for the model, or None if the call is allowed."""
        with self._one_at_a_time:
            self._allowed = None
            # The last option leaves only "once" and "deny" to choose from.
            if self._approve(subject, tool, smart_denied=True) != "once":
                return "The user did not allow this." + (f" They said: {self._remark}" if self._remark else "")
            self._allowed = subject
            return None

    def _approve(self, command: str, description: str, **options: Any) -> Any:
        def deliver(verdict: str, text: str) -> bool:
            self._remark = text
            return _choose(self.cli._approval_state, "once" if verdict == "allow" else "deny")

        with self._one_at_a_time:
            # Hermes's own check of a command that has just been allowed.
            if command == self._allowed:
                self._allowed = None
                return "once"
            self._remark = ""
            with journal.blocked("permission", f"{description}: {command}", deliver):
                return self._show_approval(command, description, **options)

    def _clarify(self, question: str, choices: list[str] | None) -> Any:
        numbered = {str(number): choice for number, choice in enumerate(choices or [], 1)}

        def deliver(verdict: str, text: str) -> bool:
            words = {"allow": "Yes.", "deny": "The user declined to answer."}
            if not _choose(self.cli._clarify_state, words.get(verdict) or numbered.get(text.strip(), text)):
                return False
            self.cli._clarify_state, self.cli._clarify_freetext = None, False
            return True

        text = "\n".join([question, *(f"{number}. {choice}" for number, choice in numbered.items())])
        with self._one_at_a_time, journal.blocked("question", text, deliver):
            return self._show_question(question, choices)

    @staticmethod
    def _keyed(text: str, show: Callable[..., Any]) -> Callable[..., Any]:
        def reported(*args: Any, **options: Any) -> Any:
            with journal.blocked("dialog", text):
                return show(*args, **options)

        return reported


def _choose(dialog: dict[str, Any] | None, choice: str) -> bool:
    """False while the dialog is not up yet."""
    if dialog:
        dialog["response_queue"].put(choice)
    return bool(dialog)
