"""The HTTP server, and the choice of a reply."""

import contextlib
import dataclasses
import itertools
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.model import anthropic, chat, gemini, responses
from support.model.script import Reply, pause

# A dialect is a module with serves(), parse(), error(), stream() and, if it is ever asked not to stream, whole().
DIALECTS = [anthropic, chat, gemini, responses]

DEFAULT_ANSWER = "Nothing was scripted."
SIDE_ANSWER = '{"title": "A title"}'


class Model:
    def __init__(self):
        # The conversation's requests in order of arrival, and apart from them those for titles and the like.
        self.requests = []
        self.side_requests = []
        self._scripts = {}
        self._tags = re.compile(r"\(script \d+\)")
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for reply in itertools.chain(*self._scripts.values()):
            for gate in filter(None, (reply.gate, reply.midway)):
                gate.open()
        self._server.shutdown()
        self._server.server_close()

    def script(self, *replies, tag=None):
        """Returns the tag that a prompt must contain to get these replies. A string is a plain answer."""
        if tag:
            self._tags = re.compile(f"{self._tags.pattern}|{re.escape(tag)}")
        tag = tag or f"(script {len(self._scripts) + 1})"
        self._scripts[tag] = [Reply(reply) if isinstance(reply, str) else reply for reply in replies]
        return tag

    def asked(self, tag):
        """The requests that were answered from this script."""
        return [request for request in self.requests if self._position(request)[0] == tag]

    def reply_to(self, request):
        if request.side:
            self.side_requests.append(request)
            return Reply(SIDE_ANSWER)
        self.requests.append(request)
        tag, step = self._position(request)
        replies = self._scripts.get(tag, [])
        if step >= len(replies):
            return Reply(DEFAULT_ANSWER)
        reply = replies[step]
        if reply.times and sum(self._position(earlier) == (tag, step) for earlier in self.requests) > reply.times:
            return dataclasses.replace(reply, status=200)
        return reply

    def _position(self, request):
        """The newest tag in a conversation, and how many responses have followed it."""
        tag, step = None, 0
        for role, run in itertools.groupby(request.messages, lambda message: message.role):
            if role == "assistant":
                step += 1
            elif role == "user" and (tags := self._tags.findall("\n".join(message.text for message in run))):
                tag, step = tags[-1], 0
        return tag, step


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        # Programs are interrupted and killed in the middle of a reply.
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self._send_json(404, {})

    def do_POST(self):
        data = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        dialect = next((dialect for dialect in DIALECTS if dialect.serves(path)), None)
        if not dialect:
            self._send_json(404, {})
            return
        request = dialect.parse(path, json.loads(data))
        reply = self.server.model.reply_to(request)
        pause(reply.gate)
        if reply.status != 200:
            self._send_json(reply.status, dialect.error(reply))
        elif request.streamed:
            self._send(200, "text/event-stream", dialect.stream(request, reply))
        else:
            self._send_json(200, dialect.whole(request, reply))
        request.answered = time.monotonic()

    def _send_json(self, status, value):
        self._send(status, "application/json", [json.dumps(value)])

    def _send(self, status, content_type, pieces):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        for piece in pieces:
            self.wfile.write(piece.encode())
