"""Links that break, hosts that differ, and keys that must be refused."""

import contextlib
import os
import pty
import re
import shutil
import signal
import socket

import pytest

from support import BUILD, PATIENCE, processes, until
from support.hosts import ACCOUNT, PASSWORD, Jobs, public

CTL = BUILD / "bin/subagentctl"
# Any setting that libssh is not trusted with selects the ssh program.
LINKS = {"libssh": {}, "ssh": {"IdentitiesOnly": "yes"}}


@pytest.mark.parametrize(("kind", "link"), [("openssh", "libssh"), ("openssh", "ssh"), ("dropbear", "libssh")])
def test_wait_and_follow_outlast_every_break(box, serve, kind, link):
    host = serve("far", kind, **LINKS[link])
    box.configure(ssh_config=str(host.config), ssh_timeout="3s")
    jobs = Jobs(box, host)

    def go_silent():
        host.relay.silent = True
        until(lambda: "no answer" in box.ctl("jobs", "-q").stderr, "the silence to be noticed")

    def recover():
        host.relay.silent = False
        if host.process.poll() is not None:
            host.start()

    breaks = [host.relay.cut, go_silent, host.stop, box.restart, lambda: box.restart(signal.SIGTERM)]
    gates = [jobs.gate(f"gate{step}") for step in range(len(breaks))]
    ref = jobs.run(
        "".join(f"{gate}; seq {step}0000 {step}9999; " for step, (gate, _) in enumerate(gates, 1)) + "exit 7"
    )
    assert jobs.link() == link
    waiter, follower = box.popen(CTL, "wait", ref), box.popen(CTL, "logs", "-f", ref)
    runner = box.popen(CTL, "exec", "--on", "far", "--", f"echo >>runs; {jobs.gate()[0]}; echo through")
    until((host.home / "runs").exists)
    box.status(ref)

    for step, (cause, (_, release)) in enumerate(zip(breaks, gates, strict=True), 1):
        cause()
        release()
        recover()
        assert follower.stdout.read(60000).split() == [str(step * 10000 + line) for line in range(10000)]
    assert (follower.communicate(timeout=PATIENCE)[0], follower.returncode) == ("", 0)
    assert waiter.wait(PATIENCE) == 1
    assert box.status(ref)["exit_code"] == 7
    (host.home / "gate").write_text("\n")
    assert runner.communicate(timeout=PATIENCE) == ("through\n", "")
    assert (host.home / "runs").read_text() == "\n"
    until(lambda: not [pid for pid in host.pids() if processes.argv(pid) == ["/bin/sh"]][1:], "old watchers to end")


def test_a_cut_in_the_middle_of_a_reply_repeats_nothing(box, serve):
    jobs = Jobs(box, serve("far"))
    relay = jobs.host.relay
    whole = jobs.output("seq 500000")
    relay.cut_after = relay.carried + 1_500_000
    assert box.ctl("logs", "--all", next(iter(jobs.listing()))).stdout == whole
    assert relay.cut_after is None

    # The reply to the start is what is lost, after the command has begun.
    relay.cut_after = relay.carried
    jobs.finish("echo ran >>runs")
    assert relay.cut_after is None
    assert (jobs.host.home / "runs").read_text() == "ran\n"


def test_a_host_that_is_down_is_an_error_and_its_listing_is_stale(box, serve):
    jobs = Jobs(box, serve("far"))
    ref = jobs.run("sleep 600")
    assert not jobs.listing()[ref]["stale"]
    assert "listed 0s ago" in box.ctl("jobs", "--on", "far", "--refresh").stderr + box.ctl("jobs").stderr
    jobs.host.stop()
    for words in (["status", ref], ["logs", ref], ["stop", ref], ["rm", ref], ["wait", "far:unknown"]):
        assert "cannot reach far" in box.ctl(*words, code=7).stderr
    assert "may have started" not in box.ctl("run", "--on", "far", "--", "true", code=7).stderr
    job = jobs.listing()[ref]
    assert (job["state"], job["stale"]) == ("running", True)
    assert "far is stale" in box.ctl("jobs", "--refresh", code=7).stderr

    jobs.host.start()
    until(lambda: not jobs.listing()[ref]["stale"], "a refresh in the background")
    box.ctl("stop", ref)
    jobs.host.stop()
    assert "not stopped or removed" in box.ctl("rm", "--force", ref).stderr
    assert box.json("jobs") == []
    jobs.host.start()


def test_a_hung_host_delays_nothing_else(box, serve):
    jobs = Jobs(box, serve("far"))
    box.configure(ssh_config=str(jobs.host.config), ssh_timeout="1h")
    with socket.create_server(("127.0.0.1", 0)) as mute:
        box.write(box.root / "host-hung/config", f"Host hung\nHostName 127.0.0.1\nPort {mute.getsockname()[1]}\n")
        box.start()
        stuck = box.popen(CTL, "run", "--on", "hung", "--", "true")
        with mute.accept()[0]:
            assert jobs.output("echo far") == "far\n"
            assert box.ctl("exec", "--", "echo near").stdout == "near\n"
            assert stuck.poll() is None


@pytest.mark.parametrize(
    ("options", "profile", "setting"),
    [
        ({"shell": "/bin/bash", "sh": "/bin/bash"}, ".profile", "PATH=$HOME/bin:$PATH"),
        ({"shell": "/usr/bin/tcsh"}, ".login", "setenv PATH $HOME/bin:$PATH"),
        ({"shell": "/usr/bin/fish"}, ".config/fish/config.fish", "status is-login; and set -p PATH ~/bin"),
    ],
    ids=["bash", "tcsh", "fish"],
)
def test_any_login_shell(box, serve, options, profile, setting):
    jobs = Jobs(box, serve("far", **options))
    home = jobs.host.home
    box.write(home / profile, f"{setting}\n")
    for chatty in {".bashrc", ".cshrc", profile}:
        with (home / chatty).open("a") as file:
            file.write("printf 'job x finished 1 0 0 Welcome'\n")
    box.write(home / "bin/mine", '#!/bin/sh\nprintf "%s\\n" "$1"\n', 0o755)
    assert jobs.output("mine 'it'\\''s \"so\"!\nreally!!'\nmine \"$((1 + 1))\"") == 'it\'s "so"!\nreally!!\n2\n'
    assert jobs.exec("echo here; exit 3", code=3).stdout == "here\n"
    assert box.json("stop", jobs.run("sleep 600"))[0]["job"]["exit_code"] == 143
    assert jobs.exec("echo said; kill -INT 0", code=130).stdout == "said\n"
    assert box.json("wait", jobs.run("kill -INT 0"), code=1)["exit_code"] == 130
    assert len(jobs.listing("--refresh")) == 3


def test_a_host_without_setsid_or_mkfifo(box, serve):
    jobs = Jobs(box, serve("far", "dropbear", without=["setsid", "mkfifo"]))
    gate, release = jobs.gate()
    waited, stopped = jobs.run(gate), jobs.run("sleep 600 & echo $!; wait")
    assert not (jobs.dir(waited) / "alive").exists()
    child = int(box.until_status(stopped, output_size=bool)["output_tail"])
    assert os.getpgid(child) != box.status(stopped)["pid"]
    jobs.host.relay.cut()
    assert box.json("stop", stopped)[0]["job"]["exit_code"] == 143
    assert not processes.alive(child)
    waiter = box.popen(CTL, "wait", waited)
    assert box.status(waited)["state"] == "running"
    release()
    assert waiter.wait(PATIENCE) == 0


def test_a_host_without_linuxs_proc_identifies_jobs_by_ps(box, serve):
    jobs = Jobs(box, serve("far", without=["/proc/sys/kernel"]))
    ref = jobs.run("sleep 600", flags=["-e", "TZ=Asia/Tokyo"])
    pid, node, started = (jobs.dir(ref) / "pid").read_text().split()
    assert (node, box.status(ref)["state"]) == ("far", "running")
    assert re.fullmatch(r"\w{3}\.\d+\.[\d:]{8}\.\d{4}", started)
    (jobs.dir(ref) / "pid").write_text(f"{pid} {node} {started[:-4]}1999\n")
    assert box.status(ref)["state"] == "lost"


def test_what_a_host_refuses_is_told_in_its_own_words(box, serve):
    jobs = Jobs(box, serve("far"))
    ref = jobs.finish("true")
    jobs.host.jobs.chmod(0o500)
    assert re.match("subagentctl: far: rm: .*Permission denied", box.ctl("rm", ref, code=1).stderr)
    assert "Permission denied" in box.ctl("run", "--on", "far", "--", "touch ran", code=1).stderr
    assert not (jobs.host.home / "ran").exists()


def test_an_empty_home_is_refused(box, serve):
    host = serve("far")
    host.stop()
    host.server_options.append("SetEnv=HOME=")
    host.start()
    assert "no home directory" in box.ctl("run", "--on", "far", "--", "true", code=1).stderr


def test_hosts_that_share_a_home_leave_each_others_jobs_alone(box, serve):
    one = Jobs(box, serve("one"))
    two = Jobs(box, serve("two", home=one.host.home))
    box.configure(ssh_config=str(one.host.config), retention="1ms")
    ref = one.run("sleep 600")
    seen_from_two = ref.replace("one:", "two:")
    for command in ("status", "stop", "wait", "rm"):
        assert "was started on one" in box.ctl(command, seen_from_two, code=1).stderr
    assert two.listing("--refresh") == {}
    assert not (one.dir(ref) / "seen").exists()
    assert box.status(ref)["state"] == "running"
    assert "may still be running on one" in box.ctl("rm", "--force", seen_from_two).stderr


def test_an_unknown_or_changed_key_is_refused_with_the_command_that_mends_it(box, serve):
    host = serve("far")
    host.known_hosts.write_text("")
    assert f"run: ssh -F '{host.config}' far" in box.ctl("exec", "--on", "far", "--", "touch ran", code=7).stderr
    assert host.known_hosts.read_text() == ""

    host.trust(host.keygen("impostor"))
    refusal = box.ctl("exec", "--on", "far", "--", "touch ran", code=7).stderr
    assert "has changed" in refusal
    assert not (host.home / "ran").exists()
    box.run("sh", "-c", re.search("run: (.*)", refusal)[1] + " -oStrictHostKeyChecking=accept-new true")
    assert box.ctl("exec", "--on", "far", "--", "echo mended").stdout == "mended\n"


@contextlib.contextmanager
def agent_with(box, key):
    path = box.root / "agent.sock"
    agent = box.popen("ssh-agent", "-D", "-a", path)
    until(path.exists)
    box.run("ssh-add", key, env={"SSH_AUTH_SOCK": path})
    yield {"SSH_AUTH_SOCK": path}
    agent.terminate()


def by_proxy_jump(host, serve):
    host.configure(ProxyJump=serve("gateway").name)


def by_host_key_alias(host, serve):
    host.known_hosts.write_text(f"alias {public(host.host_key)}")
    host.configure(HostKeyAlias="alias")


def by_certificates(host, serve):
    authority, key = host.keygen("authority"), host.keygen("certified")
    host.box.run("ssh-keygen", "-s", authority, "-I", "user", "-n", ACCOUNT, f"{key}.pub")
    host.box.run("ssh-keygen", "-s", authority, "-I", "host", "-h", f"{host.host_key}.pub")
    host.stop()
    host.server_options += [f"TrustedUserCAKeys={authority}.pub", f"HostCertificate={host.host_key}-cert.pub"]
    host.start()
    host.trust(authority, "@cert-authority ")
    host.configure(IdentityFile=key)


def with_a_revoked_key(host, serve):
    host.known_hosts.write_text(host.known_hosts.read_text() + f"@revoked * {public(host.host_key)}")


def with_a_negated_pattern(host, serve):
    host.known_hosts.write_text(f"*,!*127.0.0.1* {public(host.host_key)}")


def with_identities_only(host, serve):
    host.configure(IdentityFile=host.keygen("other"), IdentitiesOnly="yes")
    return host.key


def with_a_readable_key(host, serve):
    host.key.chmod(0o644)


@pytest.mark.parametrize(
    "arrange",
    [
        by_proxy_jump,
        by_host_key_alias,
        by_certificates,
        with_a_revoked_key,
        with_a_negated_pattern,
        with_identities_only,
        with_a_readable_key,
    ],
)
def test_the_outcome_is_that_of_ssh(box, serve, arrange):
    jobs = Jobs(box, serve("far"))
    agent_key = arrange(jobs.host, serve)
    admitted = arrange.__name__.startswith("by_")
    with agent_with(box, agent_key) if agent_key else contextlib.nullcontext() as env:
        jobs.host.ssh("far", "true", code=0 if admitted else 255, env=env)
        assert jobs.exec("echo in", code=0 if admitted else 7, env=env).stdout == ("in\n" if admitted else "")
    assert jobs.link() == "ssh"


def test_the_clients_agent_is_used_and_no_passphrase_is_asked_for(box, serve):
    jobs = Jobs(box, serve("far"))
    plain = shutil.copy(jobs.host.key, box.root / "plain")
    box.run("ssh-keygen", "-p", "-N", "passphrase", "-f", jobs.host.key)
    asking = {"DISPLAY": ":0", "SSH_ASKPASS": box.script("askpass", f"touch {box.root}/asked")}
    box.start()
    assert "ssh-add" in jobs.exec("true", code=7, env=asking).stderr
    with agent_with(box, plain) as env:
        assert jobs.exec("echo in", env=env).stdout == "in\n"
    assert jobs.link() == "libssh"
    assert not (box.root / "asked").exists()


def test_sudo_follows_from_the_id_alone(box, serve):
    jobs = Jobs(box, serve("far", sudoers=f"{ACCOUNT} ALL=(ALL) NOPASSWD: ALL"))
    own, ref = jobs.finish("true"), jobs.run("id -u; sleep 600", flags=["--sudo"])
    assert ref.startswith("far:root-")
    box.kill()
    for path in box.state_dir.glob("state.db*"):
        path.unlink()
    box.start()
    assert list(jobs.listing()) == [own, ref]
    box.until_status(ref, output_tail="0\n")
    assert box.json("stop", ref)[0]["job"]["exit_code"] == 143
    box.ctl("rm", ref)
    assert list(jobs.host.root_home.glob(".local/state/subagentd/jobs/*")) == []


def on_a_terminal(box, *words, typed):
    """Runs subagentctl, types each line at a password prompt, and returns what the terminal showed."""
    ours, theirs = pty.openpty()
    client = box.popen("setsid", "--ctty", CTL, *words, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown, lines = b"", iter(typed)
    with contextlib.suppress(OSError), open(ours, "r+b", buffering=0) as terminal:
        while True:
            shown += terminal.read(4096)
            if shown.endswith(b"Password: "):
                terminal.write(next(lines).encode() + b"\n")
    assert client.wait(PATIENCE) == 0, shown
    return shown.decode()


def test_a_sudo_password_is_asked_on_the_terminal_and_kept_nowhere(box, serve):
    jobs = Jobs(box, serve("far", sudoers=f"{ACCOUNT} ALL=(ALL) ALL"))
    start = ["run", "--on", "far", "--sudo", "--", "id -u; sleep 600"]
    assert "needs a password" in box.ctl(*start, code=1, start_new_session=True).stderr
    shown = on_a_terminal(box, *start, typed=["wrong", PASSWORD])
    assert "did not accept" in shown and PASSWORD not in shown
    ref = re.search(r"far:root-\S+", shown)[0]
    box.until_status(ref, output_tail="0\n")
    box.ctl(*start, code=1, start_new_session=True)

    secret = PASSWORD.split()[-1]
    assert [pid for pid in processes.pids() if secret in f"{processes.argv(pid)}{processes.environ(pid)}"] == []
    assert [path for path in box.root.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()] == []

    box.restart()
    assert jobs.listing("--refresh", code=7, start_new_session=True)[ref]["stale"]
    assert "stale" not in on_a_terminal(box, "jobs", "--on", "far", "--refresh", typed=[PASSWORD])
    box.restart()
    on_a_terminal(box, "stop", ref, typed=[PASSWORD])
    assert box.status(ref)["exit_code"] == 143

    box.ctl("rm", ref)
    box.restart()
    assert jobs.listing("--refresh", start_new_session=True) == {}


def test_an_account_without_sudo_is_told_so(box, serve):
    serve("far", "dropbear")
    assert "cannot use sudo on far" in box.ctl("run", "--on", "far", "--sudo", "--", "true", code=1).stderr
