"""What the soak's users do. Each habit is one episode that checks its own results, whichever daemons serve it."""

import contextlib
import json
import time

from support import until
from support.kills import insist
from support.rpc import Client

DAEMON_DIED = (ConnectionError, FileNotFoundError, ValueError)


class User:
    def __init__(self, box, harnesses, rng):
        self.box, self.harnesses, self.rng = box, harnesses, rng
        self.environ = [f"{key}={value}" for key, value in box.env.items()]
        # Each of these must appear exactly once in the file `ran`.
        self.tokens = []

    def call(self, method, **params):
        return insist(self.box, method, **params)

    def start(self, method, **params):
        key = f"{self.rng.getrandbits(64):016x}"
        return self.call(method, key=key, cwd=str(self.box.work), environ=self.environ, **params)

    def spawn(self, prompt, **settings):
        harness = self.rng.choice(self.harnesses)
        return self.start("agent.spawn", role="general", harness=harness, prompt=prompt, **settings)

    def task(self):
        """A line of shell that leaves a trace each time it runs, and what it prints."""
        token, lines = f"{self.rng.getrandbits(64):016x}", self.rng.choice([0, 0, 10, 1000, 20000])
        self.tokens.append(token)
        command = f"echo {token} >>{self.box.root}/ran; sleep 0.{self.rng.randrange(3)}; seq {lines}; echo {token}"
        return command, "".join(f"{number + 1}\n" for number in range(lines)) + token

    def endless_agent(self):
        agent = self.spawn("sleep 600")["id"]
        until(lambda: self.call("agent.status", ref=agent)["state"] == "working", f"{agent} to work")
        return agent

    def expect(self, receipt, state, text=None):
        outcome = self.call("agent.wait", ref=receipt["id"], prompt=receipt["prompt"])
        assert outcome["state"] == state, outcome
        assert text is None or outcome["text"].strip() == text, outcome


def converse(user):
    """Prompts are queued or awaited, and the program is stopped, left to linger or removed."""
    command, answer = user.task()
    awaited = [(user.spawn(command, worktree=user.rng.random() < 0.1), answer)]
    agent = awaited[0][0]["id"]
    for _ in range(user.rng.randrange(4)):
        if user.rng.random() < 0.5:
            user.expect(awaited[-1][0], "done")
            if user.rng.random() < 0.3:
                user.call("agent.stop", ref=agent)
        command, answer = user.task()
        awaited.append((user.start("agent.send", ref=agent, prompt=command), answer))
    for receipt, answer in awaited:
        user.expect(receipt, "done", answer)
    if user.rng.random() < 0.5:
        user.call("agent.stop", ref=agent)


def fail(user):
    user.expect(user.spawn("echo broken; false"), "failed")


def stop_an_agent(user):
    agent = user.endless_agent()
    queued = user.start("agent.send", ref=agent, prompt=f"echo cancelled >>{user.box.root}/ran")
    user.call("agent.stop", ref=agent)
    user.expect({"id": agent, "prompt": 1}, "stopped")
    user.expect(queued, "stopped")


def run_a_job(user):
    (command, output), code = user.task(), user.rng.choice([0, 0, 3])
    job = user.start("job.start", command=[f"{command}; exit {code}"])["ref"]
    ended = user.call("job.wait", ref=job)
    assert (ended["state"], ended["exit_code"]) == ("finished", code), ended
    assert user.call("job.logs", ref=job)["text"].strip() == output


def stop_a_job(user):
    job = user.start("job.start", command=["sleep", "600"])["ref"]
    user.call("job.stop", ref=job)
    ended = user.call("job.wait", ref=job)
    assert (ended["state"], ended["exit_code"]) == ("finished", 143), ended


def vanish(user):
    """Clients go away while they wait, in the middle of a request, and with replies unread."""
    agent = user.endless_agent()
    job = user.start("job.start", command=["sleep", "600"])["ref"]
    with contextlib.suppress(*DAEMON_DIED), Client(user.box.socket) as client:
        client.request("agent.wait", ref=agent)
        client.request("job.wait", ref=job)
        client.request("job.logs", ref=job, wait=True)
        client.request("events.subscribe")
        for _ in range(user.rng.choice([0, 30])):
            client.request("rpc.discover")
        client.write(b'{"jsonrpc": "2.0", "method": "' + b"x" * user.rng.randrange(20000))
        time.sleep(user.rng.random())
    user.call("agent.stop", ref=agent)
    user.call("job.stop", ref=job)


def dawdle(user):
    """A request arrives a few bytes at a time."""
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "agent.list"}).encode() + b"\n"
    with contextlib.suppress(*DAEMON_DIED), Client(user.box.socket) as client:
        for start in range(0, len(request), 5):
            client.write(request[start : start + 5])
            time.sleep(0.05)
        assert "agents" in client.reply(1)


HABITS = {converse: 8, run_a_job: 4, fail: 1, stop_an_agent: 1, stop_a_job: 1, vanish: 2, dawdle: 1}


def follow_slowly(user, going):
    """Lags behind the events and reconnects after each kill. Returns how many it saw, with none missed or repeated."""
    first = seen = user.call("agent.list")["seq"]
    while going.is_set() or seen < user.call("agent.list")["seq"]:
        time.sleep(1)
        with contextlib.suppress(*DAEMON_DIED), Client(user.box.socket) as client:
            last = client.call("agent.list")["seq"]
            client.call("events.subscribe", since=seen)
            time.sleep(user.rng.uniform(0, 5) if going.is_set() else 0)
            while seen < last:
                event = client.notification()["params"]
                assert event["seq"] == seen + 1 and event["type"] != "events.gap", (seen, event)
                seen += 1
    return seen - first
