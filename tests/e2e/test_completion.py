"""Completion: the candidates, and what the real shells make of a Tab."""

import contextlib
import sqlite3

import pytest

from bench.copies import multiply
from support import ROOT, until
from support.terminal import Terminal

SCRIPTS = ROOT / "etc/completions"


def complete(box, *words):
    kind, *lines = box.run("subagentctl", "__complete", *words).stdout.splitlines()
    return [line.partition("\t")[0] for line in lines] if kind == "words" else [kind, *lines]


def test_candidates_come_from_the_descriptors_and_the_files_without_a_daemon(box):
    box.repo()
    box.role("mine")
    box.write(".subagent/roles/projects.md", "Do it.\n")
    box.write(box.home / ".ssh/config", "Include more/*\r\nHost alpha *.lan\r\n  HostName hidden\n")
    box.write(box.home / ".ssh/more/one", 'host=beta "gamma" !not # comment\nInclude config\n')
    cases = {
        ("sp",): ["spawn"],
        ("help", "doc"): ["doctor"],
        ("spawn", "--max"): ["--max-turns"],
        ("spawn", "--permissions", ""): ["read-only", "ask", "edit", "bypass"],
        ("spawn", "--backend=s"): ["--backend=spawn"],
        ("spawn", "--harness", "cl"): ["claude"],
        ("spawn", "--name", "x", "--wait", "-eA=b", "m"): ["mine"],
        ("spawn", "p"): ["projects"],
        ("spawn", "mine", ""): [],
        ("spawn", "--base", ""): ["main"],
        ("spawn", "-f", ""): ["files"],
        ("spawn", "-C", ""): ["directories"],
        ("--json", "signal", "do"): ["done"],
        ("answer", "x", ""): ["allow", "deny"],
        ("run", "--on", ""): ["local", "alpha", "beta", "gamma"],
        ("run", "--on", "a", "--", "make", "-"): ["command", "4"],
        ("wait", ""): [],
        ("nonsense", ""): [],
    }
    assert {words: complete(box, *words) for words in cases} == cases
    assert not box.state_dir.exists()
    assert not box.pids()


def test_refs_are_completed_with_and_without_the_daemon(box):
    agent = box.spawn("true", "--name", "first", "--group", "batch")
    job = box.ctl("run", "--name", "build", "--", "true").stdout.strip()
    box.ctl("wait", agent, job)
    for _ in ("running", "ended"):
        assert set(complete(box, "wait", agent, "")) == {agent, "first", job, "build"}
        assert complete(box, "stop", "--group", "") == ["batch"]
        box.ctl("shutdown")
    assert not box.answers()


def test_an_old_agent_is_offered_once_its_start_is_typed_and_gc_takes_them_all(box):
    box.configure(retention="1ms")
    old = box.spawn("true", "--name", "élan")
    box.until_status(old, state="done", open=False)
    multiply(box, 201)
    with contextlib.closing(sqlite3.connect(box.state_dir / "state.db")) as database, database:
        database.execute("UPDATE agents SET name = 'copy' WHERE serial > 1")
    assert len(offered := complete(box, "status", "")) == 200
    assert old not in offered
    assert (complete(box, "status", old[:7]), complete(box, "status", "é")) == ([old], ["élan"])
    assert complete(box, "status", "cop") == []
    assert len(set(box.json("gc")["removed"])) == 201
    assert box.json("list", "--all") == []


def start_shell(box, shell):
    """An interactive shell in which `subagentctl` only writes down its arguments, unless it is completing."""
    box.script(
        "subagentctl",
        f'[ "$1" = __complete ] && PATH=${{PATH#*:}} exec subagentctl "$@"\nprintf "%s|" "$@" >>{box.root}/ran\n'
        f"echo >>{box.root}/ran",
    )
    if shell == "zsh":
        box.write(box.home / "functions/_subagentctl", (SCRIPTS / "subagentctl.zsh").read_text())
        box.write(box.home / ".zshrc", "PS1='ready> '; fpath=(~/functions $fpath); autoload compinit; compinit -uD")
        return Terminal(box, "zsh", "--no-globalrcs")
    if shell == "fish":
        setup = f"function fish_prompt; echo 'ready> '; end; source {SCRIPTS}/subagentctl.fish"
        # Without this directory fish would read every man page in the background.
        (box.home / ".local/share/fish/generated_completions").mkdir(parents=True)
        return Terminal(box, "fish", "--init-command", setup)
    library = "source /usr/share/bash-completion/bash_completion" if shell == "bash-completion" else ""
    box.write(box.home / ".bashrc", f"PS1='ready> '\n{library}\nsource {SCRIPTS}/subagentctl.bash")
    return Terminal(box, "bash")


@pytest.mark.parametrize("shell", ["bash", "bash-completion", "zsh", "fish"])
def test_tab_completes_in_the_shell(box, shell):
    job = box.ctl("run", "--", "true").stdout.strip()
    box.write(".subagent/roles/odd $(touch ran);x.md", "Do it.\n")
    box.write(box.home / ".ssh/config", "Host buildbox\n")
    box.write("prompt file.txt", "")
    box.script("zz-unique-program", "true")
    cases = {
        "spa\t impl\t": "spawn|implementer|",
        "spawn --perm\t rea\t": "spawn|--permissions|read-only|",
        "spawn --backend=sp\t": "spawn|--backend=spawn|",
        "spawn -e A=b:c --name 'a b' revi\t": "spawn|-e|A=b:c|--name|a b|reviewer|",
        "spawn odd\t": "spawn|odd $(touch ran);x|",
        "spawn -f prom\t": "spawn|-f|prompt file.txt|",
        "spawn --file=prom\t": "spawn|--file=prompt file.txt|",
        f"logs {job[:8]}\t": f"logs|{job}|",
        "run --on bui\t -- zz-uni\t": "run|--on|buildbox|--|zz-unique-program|",
    }
    terminal = start_shell(box, shell)
    terminal.expect("ready>")
    ran = box.write(box.root / "ran", "")
    for count, keys in enumerate(cases, 1):
        terminal.type(f"subagentctl {keys}\n")
        until(lambda lines=count: ran.read_text().count("\n") == lines, f"{keys!r} to run")
    terminal.type("exit\n")
    terminal.finish()
    assert dict(zip(cases, ran.read_text().splitlines(), strict=True)) == cases
    assert not (box.work / "ran").exists()
