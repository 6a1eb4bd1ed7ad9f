"""The daemon as a service of a real systemd user manager."""

import json

import pytest

from support import PATIENCE, until
from support.login import UID

SERVICE, SOCKET, TMUX = "subagentd.service", "subagentd.socket", "subagentd-tmux.service"


@pytest.fixture
def user(login):
    login.install()
    login.systemctl("enable", "--now", SOCKET)
    return login


def ping(user, **options):
    request = json.dumps({"jsonrpc": "2.0", "id": 7, "method": "daemon.ping"}) + "\n"
    reply = json.loads(user.ctl("rpc", input=request, **options).stdout)
    assert reply["id"] == 7
    return reply.get("result") or reply["error"]


def findings(user, **options):
    return {finding["check"]: finding for finding in user.json("doctor", **options)}


def test_work_survives_whatever_happens_to_the_service(user):
    user.drop_in("[Service]\nWatchdogSec=3\nWatchdogSignal=SIGKILL\n")
    assert user.show("ActiveState") == "inactive"
    latch = user.latch()
    user.script("only-on-my-path", "echo found")
    script = f"{latch.command}; only-on-my-path; env | grep -E '^(NOTIFY_SOCKET|WATCHDOG_|LISTEN_)'; true"
    window, headless = user.spawn(script), user.spawn(script, "--backend", "spawn")
    job = user.ctl("run", "--", script).stdout.strip()
    latch.reached(3)
    units = [user.unit_of(user.status(ref)["pid"]) for ref in (window, headless, job)]
    assert [unit.rpartition("-")[0] for unit in units[1:]] == ["subagentd-agent", "subagentd-job"]
    assert units[0] == TMUX
    until(lambda: user.show("StatusText") == "Agents: 2 working. Jobs: 1 running.", "the counts")
    waiters = [user.popen("subagentctl", "wait", ref) for ref in (window, headless, job)]

    # Only the watchdog can end the last of these.
    for blow in (["restart"], ["stop"], ["kill"], ["kill", "-sKILL"], ["kill", "-sSTOP", "--kill-whom=main"]):
        before = ping(user)["pid"]
        user.systemctl(*blow, SERVICE)
        until(lambda old=before: user.show("MainPID") not in ("0", str(old)), f"a new daemon after {blow}")

    latch.open()
    assert [waiter.communicate(timeout=PATIENCE)[0].strip() for waiter in waiters[:2]] == ["found", "found"]
    assert [waiter.wait(PATIENCE) for waiter in waiters] == [0, 0, 0]
    assert user.ctl("logs", job).stdout == "found\n"
    assert [user.status(ref)["restarts"] for ref in (window, headless)] == [0, 0]
    until(lambda: user.show("StatusText") == "Agents: none open. Jobs: 0 running.", "the counts")


def test_the_watchdog_is_fed_and_quick_restarts_leave_the_socket_working(user):
    for _ in range(10):
        user.systemctl("restart", SERVICE)
    assert user.show("ActiveState", SOCKET) == "active"
    user.drop_in("[Service]\nWatchdogSec=2\n")
    user.systemctl("restart", SERVICE)
    daemon, fed = ping(user), user.show("WatchdogTimestampMonotonic")
    until(lambda: user.show("WatchdogTimestampMonotonic") != fed, "the watchdog to be fed")
    assert daemon["service"]
    assert daemon["pid"] == int(user.show("MainPID"))


def test_the_units_verify_and_run_from_a_prefix_with_any_name(login):
    prefix = login.home / "a b%c$d'e"
    login.install(prefix)
    units = sorted((prefix / "share/systemd/user").iterdir())
    login.systemctl("link", *units)
    login.systemctl("enable", "--now", SOCKET)
    login.env["PATH"] = f"{prefix}/bin:/usr/bin:/bin"
    assert login.wait(login.spawn("echo hello")) == "hello"
    assert login.tmux("show", "-gv", "default-size") == "160x48\n"
    login.systemctl("reload", SERVICE)
    # It would take the place of the running manager in the same runtime directory.
    env = {"XDG_RUNTIME_DIR": login.root / "run"}
    verified = login.run("systemd-analyze", "--user", "verify", "--man=no", *units, env=env)
    assert verified.stdout + verified.stderr == ""
    # With --man it would need man-db to see this.
    assert {login.show("Documentation", unit.name).strip('"') for unit in units} == {"man:subagentd(1)"}
    assert (prefix / "share/man/man1/subagentd.1").is_file()


def test_tmux_never_starts_inside_the_service(user):
    def unit_of_a_new_agent():
        assert user.wait(user.spawn("cat /proc/self/cgroup")).endswith(TMUX)
        return user.unit_of(user.tmux("display", "-p", "#{pid}").strip())

    assert unit_of_a_new_agent() == TMUX
    user.ctl("shutdown", "--all")
    assert unit_of_a_new_agent() == TMUX
    for blow in (["kill", "-sKILL", "--kill-whom=main"], ["stop"]):
        latch = user.latch()
        ref = user.spawn(latch.command)
        latch.reached()
        user.systemctl(*blow, TMUX)
        user.wait(ref, code=5)
        assert unit_of_a_new_agent() == TMUX

    user.systemctl("mask", "--now", TMUX)
    assert TMUX in user.ctl("spawn", "--harness", "shell", "general", "true", "--wait", code=1).stderr
    user.tmux("list-sessions", code=1)
    assert findings(user, code=1)["service"]["fix"] == f"systemctl --user unmask {TMUX}"


def test_a_broken_configuration_reaches_the_client_and_the_journal(user):
    user.configure(max_agents="3x")
    assert 'config.yaml:1: max_agents: "3x"' in user.ctl("list", code=2).stderr
    until(lambda: "<3>~/.config/subagentd/config.yaml:1" in user.log.read_text(), "the line with its priority")
    assert ping(user)["code"] == 1001
    assert "3x" in findings(user, code=1)["config"]["message"]

    user.configure(max_agents=3)
    pid = ping(user)["pid"]
    user.systemctl("reload", SERVICE)
    user.configure(max_agents="3x")
    user.systemctl("reload", SERVICE, code=1)
    assert ping(user)["pid"] == pid


def test_a_client_gives_up_on_a_daemon_that_keeps_crashing(user):
    user.drop_in("[Unit]\nStartLimitBurst=3\n[Service]\nExecStart=\nExecStart=/bin/sh -c 'kill -9 $$$$'\n")
    assert "keeps failing" in user.ctl("list", code=7).stderr
    user.drop_in("")
    assert ping(user)["service"]


def test_a_deleted_socket_comes_back(user):
    ping(user)
    user.run("rm", user.socket)
    assert ping(user)["service"]


def test_subagentctl_starts_the_service_and_only_when_it_needs_to(user):
    user.ctl("list", "--summary")
    user.ctl("shutdown")
    assert "general" in user.ctl("__complete", "spawn", "").stdout
    assert user.show("InvocationID") == ""

    user.systemctl("stop", SOCKET)
    assert ping(user)["service"]
    user.systemctl("stop", SOCKET, SERVICE)
    as_under_cron = {"XDG_RUNTIME_DIR": None}
    assert ping(user, env=as_under_cron)["service"]
    user.ctl("run", "--wait", "--", 'test -z "${XDG_RUNTIME_DIR+set}"', env=as_under_cron)
    user.ctl("shutdown")
    until(lambda: user.show("ActiveState") == "inactive", "the service to end")
    assert SOCKET in user.run("subagentd", code=2).stderr


def test_the_service_takes_over_from_a_daemon_that_was_there_first(login):
    login.install()
    latch = login.latch()
    ref = login.spawn(f"{latch.command}; echo kept")
    latch.reached()
    assert not ping(login)["service"]
    assert "enable --now" in findings(login)["service"]["fix"]
    login.systemctl("enable", "--now", SOCKET)
    assert ping(login)["service"]
    assert login.wait(login.spawn("echo new")) == "new"
    login.ctl("peek", ref)
    latch.open()
    assert login.wait(ref) == "kept"


@pytest.mark.parametrize("variable", ["SUBAGENT_SOCKET", "XDG_RUNTIME_DIR"])
def test_a_private_daemon_leaves_the_service_alone(user, variable):
    latch = user.latch()
    ref = user.spawn(f"{latch.command}; echo kept")
    latch.reached()
    private = {variable: user.root / "run/private", "XDG_STATE_HOME": user.root / "tmp"}
    assert not ping(user, env=private)["service"]
    user.wait(user.spawn("true", env=private), env=private)
    assert len(user.json("list", env=private)) == 1
    user.ctl("shutdown", "--all", env=private)
    latch.open()
    assert user.wait(ref) == "kept"


def test_a_private_daemon_that_shares_the_state_takes_no_agents_and_is_named(user):
    latch = user.latch()
    ref = user.spawn(f"{latch.command}; echo kept")
    latch.reached()
    private = {"SUBAGENT_SOCKET": user.root / "run/private"}
    user.systemctl("stop", SERVICE)
    assert "set XDG_STATE_HOME too" in user.ctl("list", env=private, code=2).stderr
    latch.open()
    assert user.wait(ref) == "kept"

    user.ctl("shutdown", "--all")
    pid = ping(user, env=private)["pid"]
    found = findings(user, code=1)["socket"]
    assert f"SUBAGENT_SOCKET={private['SUBAGENT_SOCKET']}" in found["message"]
    assert f"kill {pid};" in found["fix"]


def test_a_missing_helper_and_a_database_out_of_reach_are_named(user):
    (user.prefix / "libexec/subagentd/runner").unlink()
    assert "libexec/subagentd/runner" in findings(user, code=1)["subagentd"]["message"]
    failed = user.ctl("spawn", "--harness", "shell", "general", "true", "--wait", code=1)
    assert "the installation is incomplete" in failed.stderr

    user.systemctl("stop", SERVICE)
    for mode in (0o400, 0):
        (user.state_dir / "state.db").chmod(mode)
        assert "chmod" in findings(user, code=1)["database"]["fix"]
    assert "state.db: unable to open" in user.ctl("list", code=1).stderr


def test_doctor_sees_what_the_service_lacks(user):
    user.script("only-on-my-path", "true")
    user.configure(notify=["only-on-my-path"])
    found = findings(user)
    assert found["service"]["level"] == "ok"
    assert found["linger"]["fix"] == "loginctl enable-linger"
    assert "only-on-my-path" in found["daemon"]["message"]

    user.run("install", "-D", "/dev/null", f"/var/lib/systemd/linger/{user.env['USER']}", root=True)
    user.run("ln", "-s", user.bin / "only-on-my-path", user.prefix / "bin")
    found = findings(user)
    assert found["linger"]["level"] == "ok"
    assert "daemon" not in found
    assert f"/run/user/{UID}" in found["socket"]["message"]
    assert "environment.d" in findings(user, env={"XDG_CONFIG_HOME": user.root / "tmp"})["daemon"]["fix"]
