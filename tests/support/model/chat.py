"""OpenAI chat completions."""

import json

from support.model.script import Message, Request, messages, new_id, pause


def serves(path):
    return path.endswith("/chat/completions")


def role_of(message):
    return "system" if message["role"] == "developer" else message["role"]


def parse(_path, body):
    found = []
    for message in body["messages"]:
        found += messages(role_of(message), message.get("content")) or [Message(role_of(message), "")]
    return Request(body, body["model"], found, streamed=body.get("stream", False), side=not body.get("tools"))


def error(reply):
    return {"error": {"type": "invalid_request_error" if reply.status < 500 else "server_error", "message": reply.text}}


def whole(request, reply):
    message = {"role": "assistant", "content": reply.text}
    if reply.thinking:
        message["reasoning_content"] = reply.thinking
    if reply.tools:
        functions = ({"name": tool.name, "arguments": json.dumps(tool.input)} for tool in reply.tools)
        message["tool_calls"] = [
            {"index": index, "id": new_id("call"), "type": "function", "function": function}
            for index, function in enumerate(functions)
        ]
    usage = {"prompt_tokens": reply.input_tokens, "completion_tokens": reply.output_tokens}
    return {
        "id": new_id("chatcmpl"),
        "object": "chat.completion",
        "created": 1,
        "model": request.model,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if reply.tools else "stop"}],
        "usage": {**usage, "total_tokens": sum(usage.values())},
    }


def stream(request, reply):
    completion = whole(request, reply)
    choice, usage = completion.pop("choices")[0], completion.pop("usage")

    def chunk(delta, finish_reason=None, **more):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
        return f"data: {json.dumps({**completion, 'object': 'chat.completion.chunk', 'choices': choices, **more})}\n\n"

    for key in ("role", "reasoning_content", "content", "tool_calls"):
        if choice["message"].get(key):
            yield chunk({key: choice["message"][key]})
        if key == "content":
            pause(reply.midway)
    yield chunk({}, choice["finish_reason"], usage=usage)
    yield "data: [DONE]\n\n"
