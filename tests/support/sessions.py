"""A stand-in for Codex whose session file the caller writes."""

import json


def session_line(text):
    item = {"type": "AgentMessage", "content": [{"type": "Text", "text": text}]}
    return json.dumps({"type": "event_msg", "payload": {"type": "item_completed", "item": item}}) + "\n"


def spawn_follower(box, session, work):
    """Spawns a program that names `session` as its session file, runs `work`, and answers "finished"."""
    record = json.dumps({"event": "session", "path": str(session), "launch": 1, "time": 0})
    steps = [
        f"echo '{record}' >>$SUBAGENT_RUNTIME/status.jsonl",
        "subagentctl signal accepted",
        work,
        "subagentctl signal done finished",
    ]
    box.script("codex", "\n".join(steps))
    return box.spawn("work", "--backend", "spawn", harness="codex")
