"""Requests and replies, apart from any dialect."""

import json
import threading
import time
import uuid
from dataclasses import dataclass, field

from support import PATIENCE


class Gate:
    """Holds a reply back until the test opens it."""

    def __init__(self):
        self._reached = threading.Event()
        self._opened = threading.Event()

    def reached(self):
        """Waits until a request is being held."""
        assert self._reached.wait(PATIENCE), "no request reached the gate"

    def open(self):
        self._opened.set()

    def hold(self):
        self._reached.set()
        self._opened.wait()


@dataclass
class Tool:
    name: str
    # Arguments, or a string for a tool that takes free text.
    input: dict | str
    namespace: str | None = None


@dataclass
class Reply:
    text: str = ""
    tools: list[Tool] = field(default_factory=list)
    thinking: str = ""
    # An HTTP error with `text` as its message. It lasts, or after `times` requests gives way to a normal reply.
    status: int = 200
    times: int | None = None
    # Holds the reply before its first byte, or after its text has been streamed.
    gate: Gate | None = None
    midway: Gate | None = None
    input_tokens: int = 3000
    output_tokens: int = 40


@dataclass
class Message:
    # system, user, assistant or tool
    role: str
    text: str


@dataclass
class Request:
    body: dict = field(repr=False)
    model: str
    messages: list[Message] = field(repr=False)
    streamed: bool
    # Not part of the conversation: a request for a title or the like.
    side: bool
    time: float = field(default_factory=time.monotonic)
    # When the last byte of the reply was written.
    answered: float | None = None

    def texts(self, role):
        return [message.text for message in self.messages if message.role == role]

    @property
    def text(self):
        """Everything that the model was given to read."""
        return "\n".join(message.text for message in self.messages)


def messages(role, content):
    """One Message for each text in `content`, which is a string or a list of parts."""
    if isinstance(content, str):
        return [Message(role, content)]
    return [Message(role, part["text"]) for part in content or [] if "text" in part]


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def event(kind, **fields):
    """A server-sent event that names its type, as Anthropic's and OpenAI's Responses do."""
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def pause(gate):
    if gate:
        gate.hold()
