"""A stand-in for pi whose session file the caller writes."""

import json


def pi_line(text):
    message = {"role": "assistant", "content": [{"type": "text", "text": text}], "stopReason": "stop"}
    return json.dumps({"type": "message", "message": message}, separators=(",", ":")) + "\n"


def session_writer(box, session, work):
    """A program that names `session` as its session file, takes one prompt, runs `work` and answers "finished"."""
    record = json.dumps({"event": "session", "path": str(session), "launch": 1, "time": 0})
    steps = [
        f"echo '{record}' >>$SUBAGENT_RUNTIME/status.jsonl",
        "subagentctl signal ready",
        "until rm $SUBAGENT_RUNTIME/inbox 2>/dev/null; do sleep 0.01; done",
        "subagentctl signal accepted",
        work,
        "printf finished | subagentctl signal done",
        "exec sleep infinity",
    ]
    return box.script("session-writer", "\n".join(steps))
