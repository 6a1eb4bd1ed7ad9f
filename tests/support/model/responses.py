"""OpenAI Responses."""

import json

from support.model import chat
from support.model.script import Message, Request, event, messages, new_id, pause

error = chat.error


def serves(path):
    return path.endswith("/responses")


def parse(_path, body):
    found = messages("system", body.get("instructions"))
    for item in body["input"]:
        kind = item.get("type", "message")
        if kind == "message":
            found += messages(chat.role_of(item), item["content"])
        elif kind.endswith("_call"):
            found.append(Message("assistant", ""))
        elif kind.endswith("_output"):
            found += messages("tool", item["output"]) or [Message("tool", "")]
    wants_schema = "schema" in ((body.get("text") or {}).get("format") or {})
    return Request(body, body["model"], found, streamed=True, side=wants_schema)


def _call(tool):
    item = {"id": new_id("fc"), "call_id": new_id("call"), "name": tool.name, "namespace": tool.namespace}
    if isinstance(tool.input, str):
        return {**item, "type": "custom_tool_call", "input": tool.input}
    return {**item, "type": "function_call", "arguments": json.dumps(tool.input)}


def stream(_request, reply):
    response = {"id": new_id("resp")}
    yield event("response.created", response=response)
    if reply.thinking:
        summary = [{"type": "summary_text", "text": reply.thinking}]
        yield event("response.output_item.done", item={"type": "reasoning", "id": new_id("rs"), "summary": summary})
    if reply.text:
        phase = "commentary" if reply.tools else "final_answer"
        item = {"type": "message", "role": "assistant", "id": new_id("msg"), "phase": phase, "content": []}
        yield event("response.output_item.added", item=item)
        yield event("response.output_text.delta", item_id=item["id"], delta=reply.text)
        pause(reply.midway)
        yield event("response.output_item.done", item=item | {"content": [{"type": "output_text", "text": reply.text}]})
    for tool in reply.tools:
        yield event("response.output_item.done", item=_call(tool))
    usage = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
    yield event("response.completed", response={**response, "usage": {**usage, "total_tokens": sum(usage.values())}})
