"""subagentd's plugin for Hermes Agent: it takes prompts from the inbox, and mirrors the session into the journal.

Hermes has no hook for being ready, for a turn that fails, or for input that is not a command. So beside the hooks
this wraps a few methods of its interactive CLI. If one is missing, Hermes never reports ready and gets no prompt.
"""

import json
import threading
import time
from collections.abc import Callable
from typing import Any

from . import journal
from .dialogs import Dialogs
from .permissions import Gate, subject

PREVIEW_CHARACTERS = 200


class Supervisor:
    def __init__(self, cli: Any) -> None:
        settings = json.loads(journal.read("shim.json") or "")
        self.cli = cli
        self.gate = Gate(settings, Dialogs(cli))
        self.prompts: dict[str, str] = {}
        self.thread: threading.Thread | None = None
        # Subagents and background reviews fire the same hooks, in turns of their own.
        self.turn: str | None = None
        self.ended = True
        self.status = 0
        self.usable = True
        self._chat, self._init_agent = cli.chat, cli._init_agent
        self._ensure_credentials = cli._ensure_runtime_credentials
        cli.chat, cli._init_agent = self.chat, self.init_agent
        cli._ensure_runtime_credentials = self.ensure_credentials
        cli.system_prompt = "\n\n".join(filter(None, (cli.system_prompt, journal.read("role.md"))))

    def serve(self) -> None:
        journal.report("ready")
        while True:
            text = None if self.cli._agent_running else journal.take("inbox")
            if text is None:
                time.sleep(journal.POLL_SECONDS)
                continue
            # The input queue looks for commands, paths and pastes, so only a preview goes through it.
            words = "".join(each for each in " ".join(text.split()) if each.isprintable() and each != "[")
            preview = f"» {words[:PREVIEW_CHARACTERS]}".rstrip()
            self.prompts[preview] = text
            self.cli._pending_input.put(preview)

    def ensure_credentials(self) -> bool:
        self.usable = self._ensure_credentials()
        return self.usable

    def init_agent(self, **options: Any) -> Any:
        made = self._init_agent(**options)
        if self.cli.agent and "run_conversation" not in vars(self.cli.agent):
            self.cli.agent.run_conversation = self._watched(self.cli.agent.run_conversation)
        return made

    def chat(self, message: Any, **options: Any) -> Any:
        text = self.prompts.pop(message, message) if isinstance(message, str) else message
        self.turn, self.ended, self.status = None, False, 0
        # A second Ctrl-C within two seconds quits, even if the first was for the prompt before.
        self.cli._last_ctrl_c_time = 0
        response = None
        try:
            response = self._chat(text, **options)
        finally:
            if not self.usable:
                self.end("failed", name="auth", text="Hermes has no credentials for its provider; run: hermes model")
            self.end("failed", name="refused", text=response or "Hermes did not start the turn; its window says why")
        return response

    def _watched(self, run: Callable[..., dict[str, Any]]) -> Callable[..., dict[str, Any]]:
        def watched(*args: Any, **options: Any) -> dict[str, Any]:
            self.thread = threading.current_thread()
            try:
                result = run(*args, **options)
            except Exception as error:
                self.judge({"failed": True, "error": str(error)})
                raise
            self.judge(result)
            # Hermes would put this to the model as the next prompt, while it is being closed.
            if str(result.get("interrupt_message")).startswith("received signal"):
                result["interrupt_message"] = None
            return result

        return watched

    def judge(self, result: dict[str, Any]) -> None:
        if result.get("interrupted"):
            self.end("stopped")
        elif result.get("completed") and not result.get("failed"):
            self.end("done", text=result.get("final_response") or "")
        else:
            text = str(result.get("error") or result.get("turn_exit_reason") or result.get("final_response"))
            journal.report("entry", name="error", text=text)
            if text.startswith("max_iterations"):
                self.end("failed", name="max_turns", text=text)
            else:
                self.end("failed", status=self.status, text=text)

    def end(self, event: str, **members: object) -> None:
        if self.ended:
            return
        if self.turn:
            # Compression goes on under a new id.
            journal.report("session", id=self.cli.agent.session_id)
        else:
            journal.report("accepted")
        self.turn, self.ended = None, True
        journal.report(event, **members)

    def pre_llm_call(self, turn_id: str, session_id: str, user_message: object, **_: Any) -> None:
        if threading.current_thread() is self.thread and not self.ended:
            self.turn = turn_id
            journal.report("session", id=session_id)
            journal.report("accepted", text=str(user_message))
            journal.report("entry", name="user", text=str(user_message))

    def post_api_request(self, turn_id: str, model: str, usage: Any, assistant_message: Any, **_: Any) -> None:
        if turn_id != self.turn:
            return
        self.status = 0
        window = self.cli.agent.context_compressor.context_length
        journal.report("usage", name=model, tokens=(usage or {}).get("total_tokens"), window=window)
        if assistant_message.content:
            journal.report("entry", name="assistant", text=assistant_message.content)
        journal.report("turn", last=not assistant_message.tool_calls)

    def api_request_error(self, turn_id: str, status_code: int | None, **_: Any) -> None:
        if turn_id == self.turn:
            self.status = status_code or 0

    def pre_tool_call(self, turn_id: str, tool_name: str, args: dict[str, Any], **_: Any) -> dict[str, str] | None:
        try:
            if turn_id == self.turn:
                journal.report("entry", name="tool", text=f"{tool_name}: {subject(args)}")
                journal.report("tool", name=tool_name, text=subject(args))
            refusal = self.gate.refusal(tool_name, args)
        except Exception as error:
            # Hermes runs the tool if a hook raises.
            refusal = f"subagentd could not check this call: {error}"
        return {"action": "block", "message": refusal} if refusal else None

    def post_tool_call(self, turn_id: str, **_: Any) -> None:
        if turn_id == self.turn:
            journal.report("tool_done")


def register(context: Any) -> None:
    def attach() -> None:
        # This is never set in a `hermes` command that the agent itself runs.
        while not (cli := context._manager._cli_ref):
            time.sleep(journal.POLL_SECONDS)
        supervisor = Supervisor(cli)
        for hook in ("pre_llm_call", "post_api_request", "api_request_error", "pre_tool_call", "post_tool_call"):
            context.register_hook(hook, getattr(supervisor, hook))
        supervisor.serve()

    threading.Thread(target=attach, name="subagentd", daemon=True).start()
