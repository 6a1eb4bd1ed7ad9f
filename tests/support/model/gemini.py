"""Google's generateContent."""

import json

from support.model.script import Message, Request, pause

STATUSES = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}


def serves(path):
    return path.endswith((":generateContent", ":streamGenerateContent"))


def parse(path, body):
    found = [Message("system", part["text"]) for part in body.get("systemInstruction", {}).get("parts", [])]
    for content in body["contents"]:
        role = "assistant" if content["role"] == "model" else "user"
        for part in content["parts"]:
            if "functionResponse" in part:
                found.append(Message("tool", json.dumps(part["functionResponse"]["response"])))
            else:
                found.append(Message(role, part.get("text", "")))
    model, method = path.rpartition("/")[2].split(":")
    streamed = method == "streamGenerateContent"
    return Request(body, model, found, streamed=streamed, side=not streamed)


def error(reply):
    return {"error": {"code": reply.status, "message": reply.text, "status": STATUSES.get(reply.status, "INTERNAL")}}


def response(request, parts, reply=None):
    """A chunk, or with `reply` the last one."""
    candidate = {"index": 0, "content": {"role": "model", "parts": parts}}
    if not reply:
        return {"modelVersion": request.model, "candidates": [candidate]}
    usage = {"promptTokenCount": reply.input_tokens, "candidatesTokenCount": reply.output_tokens}
    return {
        "modelVersion": request.model,
        "candidates": [{**candidate, "finishReason": "STOP"}],
        "usageMetadata": {**usage, "totalTokenCount": sum(usage.values())},
    }


def whole(request, reply):
    return response(request, [{"text": reply.text}], reply)


def stream(request, reply):
    for part in ({"text": reply.thinking, "thought": True}, {"text": reply.text}):
        if part["text"]:
            yield f"data: {json.dumps(response(request, [part]))}\n\n"
    pause(reply.midway)
    calls = [{"functionCall": {"name": tool.name, "args": tool.input}} for tool in reply.tools]
    yield f"data: {json.dumps(response(request, calls or [{'text': ''}], reply))}\n\n"
