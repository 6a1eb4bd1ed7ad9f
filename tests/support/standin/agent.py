"""The stand-in's program: a terminal interface in raw mode that takes bracketed pastes."""

import argparse
import codecs
import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import termios
import threading
import time
import tty

# A whole paste, or one key that cannot be the start of a paste still on its way.
KEY = re.compile(r"\x1b\[200~(.*?)\x1b\[201~|(?!\x1b\[200~|\x1b\[(?:2|20|200)?\Z).", re.DOTALL)


def parse_options():
    parser = argparse.ArgumentParser()
    parser.add_argument("records", help="the directory in which to record what happens")
    parser.add_argument("--resumed", action="store_true")
    parser.add_argument("--before-ready", metavar="SCRIPT", help="run this after drawing the prompt, then drop input")
    parser.add_argument("--deaf", type=float, default=0, metavar="SECONDS", help="ignore Enter so long after a paste")
    return parser.parse_args()


def show(text):
    sys.stdout.write(text.replace("\n", "\r\n"))
    sys.stdout.flush()


def report(*words, text=""):
    subprocess.run(["subagentctl", "signal", *words], input=text.encode(), check=True)


class Agent:
    def __init__(self, options):
        self.options = options
        self.records = os.open(f"{options.records}/{os.environ['SUBAGENT_ID']}", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.draft = ""
        self.deaf_until = 0
        self.script = None

    def record(self, kind, value):
        os.write(self.records, json.dumps([kind, value]).encode() + b"\n")

    def run(self):
        launch = {"pid": os.getpid(), "cwd": os.getcwd(), "environment": dict(os.environ)}
        self.record("launch", launch | {"resumed": self.options.resumed})
        tty.setraw(0, termios.TCSANOW)
        show("\x1b[?2004h> ")
        if self.options.before_ready:
            subprocess.run(["sh", "-c", self.options.before_ready], check=True)
            os.set_blocking(0, False)
            with contextlib.suppress(BlockingIOError):
                self.record("input", os.read(0, 65536).decode(errors="replace"))
            os.set_blocking(0, True)
            termios.tcflush(0, termios.TCIFLUSH)
        report("ready")
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        pending = ""
        while data := os.read(0, 65536):
            text = decoder.decode(data)
            self.record("input", text)
            pending += text
            while key := KEY.match(pending):
                pending = pending[key.end() :]
                self.take(key[0], pasted=key[1])

    def take(self, key, pasted):
        if script := self.script:
            with contextlib.suppress(ProcessLookupError, BrokenPipeError):
                if key == "\x03":
                    os.killpg(script.pid, signal.SIGKILL)
                else:
                    script.stdin.write((pasted or key).replace("\r", "\n").encode())
        elif pasted is not None:
            self.draft += pasted.replace("\r", "\n")
            self.deaf_until = time.monotonic() + self.options.deaf
            show(f"[{len(pasted)} characters]")
        elif key in "\x03\x15":
            self.draft = ""
            show("\n> ")
        elif key != "\r":
            self.draft += key
            show(key)
        elif self.draft and time.monotonic() >= self.deaf_until:
            prompt, self.draft = self.draft, ""
            self.submit(prompt)

    def submit(self, prompt):
        self.record("prompt", prompt)
        report("accepted")
        show("\n")
        if commands := re.findall(r"^\$ (.*)", prompt, re.MULTILINE):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            self.script = subprocess.Popen(["sh", "-c", "\n".join(commands)], bufsize=0, process_group=0, **pipes)
            threading.Thread(target=self.follow_script, daemon=True).start()
        else:
            self.finish("done", f"echo: {prompt}")

    def follow_script(self):
        output = self.script.stdout.read().decode(errors="replace").removesuffix("\n")
        code = self.script.wait()
        self.script = None
        if code == -signal.SIGKILL:
            show("interrupted\n> ")
        else:
            self.finish("failed" if code else "done", output)

    def finish(self, outcome, text):
        show(f"{text[-500:]}\n> ")
        report(outcome, text=text)


Agent(parse_options()).run()
