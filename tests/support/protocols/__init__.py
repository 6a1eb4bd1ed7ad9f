"""Clients of `subagentctl mcp`, and the check of messages against the OpenRPC document."""

import json
import subprocess
from pathlib import Path

import pytest

from support import CACHE

HERE = Path(__file__).parent


def node(script):
    """The command that runs a script of this folder, which finds its packages through its first argument."""
    packages = CACHE / "opt/protocols"
    if not (packages / ".recipe").exists():
        pytest.skip("the MCP SDK and the OpenRPC meta-schema are not installed; `./dev tools protocols` says why")
    return [CACHE / "bin/node", HERE / script, packages / "package.json"]


def violations(box, document, samples):
    """What is wrong with an OpenRPC document, and with samples: [METHOD, "params" or "result", value], or
    ["event", "params", value]."""
    return json.loads(box.run(*node("validate.mjs"), input=json.dumps([document, samples])).stdout)


class Mcp:
    """A session with `subagentctl mcp FLAG...`: direct, or with `sdk` through the official client."""

    def __init__(self, box, *flags, sdk=False, **options):
        if box.manage_daemon and not box.daemon:
            box.start()
        command = [*(node("relay.mjs") if sdk else []), "subagentctl", "mcp", *flags]
        self.process = box.popen(*command, stdin=subprocess.PIPE, stderr=None, **options)
        self.replies = {}
        self._last_id = 0

    def write(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def request(self, method, **params):
        self._last_id += 1
        self.write(id=self._last_id, method=method, params=params)
        return self._last_id

    def reply(self, request):
        while request not in self.replies:
            message = json.loads(self.process.stdout.readline())
            self.replies[message["id"]] = message
        return self.replies.pop(request)

    def tools(self):
        return {tool["name"]: tool for tool in self.reply(self.request("tools/list"))["result"]["tools"]}

    def begin(self, tool, /, **arguments):
        return self.request("tools/call", name=tool, arguments=arguments)

    def text(self, request, failed=False):
        result = self.reply(request)["result"]
        assert result["isError"] == failed, result
        return result["content"][0]["text"]

    def call(self, tool, /, **arguments):
        return self.text(self.begin(tool, **arguments))

    def refusal(self, tool, /, **arguments):
        return self.text(self.begin(tool, **arguments), failed=True)
