"""A scripted model server on loopback, which speaks each provider's dialect.

    tag = model.script(Reply(tools=[program.shell("ls")]), Reply("Two files."))
    box.spawn(f"Look around. {tag}", harness=program.name)

The newest tag in a conversation chooses the script, and the number of model responses since then chooses the reply.
So a retry or a resumed conversation gets the same reply again, and agents can share a server. Without a script, or
past its end, the reply is DEFAULT_ANSWER.
"""

from support.model.script import Gate, Message, Reply, Request, Tool
from support.model.server import DEFAULT_ANSWER, Model

__all__ = ["DEFAULT_ANSWER", "Gate", "Message", "Model", "Reply", "Request", "Tool"]
