"""Anthropic Messages."""

import json

from support.model.script import Message, Request, event, messages, new_id, pause


def serves(path):
    return path.endswith("/messages")


def parse(_path, body):
    found = messages("system", body.get("system"))
    for message in body["messages"]:
        for part in message["content"] if isinstance(message["content"], list) else []:
            if part["type"] == "tool_result":
                found += messages("tool", part.get("content")) or [Message("tool", "")]
            elif part["type"] == "tool_use":
                found.append(Message("assistant", ""))
        found += messages(message["role"], message["content"])
    return Request(body, body["model"], found, streamed=body.get("stream", False), side=not body.get("tools"))


def error(reply):
    kind = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}
    return {"type": "error", "error": {"type": kind.get(reply.status, "api_error"), "message": reply.text}}


def whole(request, reply):
    content = [{"type": "thinking", "thinking": reply.thinking, "signature": "c2ln"}] if reply.thinking else []
    content += [{"type": "text", "text": reply.text}] if reply.text else []
    content += [{"type": "tool_use", "id": new_id("toolu"), "name": t.name, "input": t.input} for t in reply.tools]
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": content,
        "stop_reason": "tool_use" if reply.tools else "end_turn",
        "usage": {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens},
    }


def _in_pieces(block):
    """A block as it starts, and the deltas that fill it."""
    if block["type"] == "text":
        return {**block, "text": ""}, [{"type": "text_delta", "text": block["text"]}]
    if block["type"] == "tool_use":
        return {**block, "input": {}}, [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
    return {**block, "thinking": ""}, [{"type": f"{key}_delta", key: block[key]} for key in ("thinking", "signature")]


def stream(request, reply):
    message = whole(request, reply)
    yield event("message_start", message={**message, "content": [], "stop_reason": None})
    for index, block in enumerate(message["content"]):
        start, deltas = _in_pieces(block)
        yield event("content_block_start", index=index, content_block=start)
        for delta in deltas:
            yield event("content_block_delta", index=index, delta=delta)
        if block["type"] == "text":
            pause(reply.midway)
        yield event("content_block_stop", index=index)
    yield event("message_delta", delta={"stop_reason": message["stop_reason"]}, usage=message["usage"])
    yield event("message_stop")
