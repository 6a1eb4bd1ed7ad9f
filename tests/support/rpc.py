"""A plain JSON-RPC client, for tests of the socket itself."""

import json
import socket

from support import PATIENCE


class RpcError(Exception):
    def __init__(self, error):
        super().__init__(error)
        self.code, self.message, self.data = error["code"], error["message"], error.get("data")


class Client:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        try:
            self.socket.connect(str(path))
        except OSError:
            self.socket.close()
            raise
        self.notifications = []
        self._lines = self.socket.makefile("rb")
        self._replies = {}
        self._last_id = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._lines.close()
        self.socket.close()

    def write(self, data: bytes):
        self.socket.sendall(data)

    def read(self):
        """The next message, or None once the daemon has closed the connection. Raw bytes become the result's `raw`."""
        line = self._lines.readline()
        message = json.loads(line) if line else None
        if message and "raw_bytes" in message.get("result", ()):
            message["result"]["raw"] = self._lines.read(message["result"]["raw_bytes"])
        return message

    def request(self, method, /, **params):
        """Sends a request without waiting, and returns its id."""
        self._last_id += 1
        message = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
        self.write(json.dumps(message).encode() + b"\n")
        return self._last_id

    def reply(self, request_id):
        """Waits for the result of a request. An error is raised as RpcError."""
        while request_id not in self._replies:
            self._receive()
        message = self._replies.pop(request_id)
        if "error" in message:
            raise RpcError(message["error"])
        return message["result"]

    def call(self, method, /, **params):
        return self.reply(self.request(method, **params))

    def notification(self):
        while not self.notifications:
            self._receive()
        return self.notifications.pop(0)

    def _receive(self):
        message = self.read()
        if message is None:
            raise ConnectionResetError("the daemon closed the connection")
        if "id" in message:
            self._replies[message["id"]] = message
        else:
            self.notifications.append(message)
