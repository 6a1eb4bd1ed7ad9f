"""Installing, upgrading and removing, as an unprivileged user and from the package."""

import re
import shutil
import subprocess

import pytest

from support import BUILD, PATIENCE, ROOT

PAGES = {
    "subagentd": "service",
    "subagentctl": "commands",
    "subagentd-config": "configuration",
    "subagentd-harness": "custom-harnesses",
    "subagentd-protocol": "protocol",
}
BUILDING = 600


def clone(login):
    """Clones a repository of this working tree as it stands, committed or not."""
    origin = login.home / "origin"
    listing = ["git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, text=True).split("\0"):
        if (ROOT / name).is_file():
            (origin / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, origin / name)
    login.hand_over(origin)
    login.repo(origin)
    login.git("add", ".", cwd=origin)
    login.git("commit", "-qm", "All", cwd=origin)
    login.git("clone", "-q", f"file://{origin}", login.home / "checkout")
    shutil.rmtree(origin)
    return login.home / "checkout"


def do_the_main_job(login, word):
    ref = login.spawn(f"echo {word} >{word}", role="implementer")
    login.wait(ref)
    assert f"+{word}" in login.ctl("diff", ref).stdout
    login.ctl("merge", ref)
    assert (login.work / word).read_text() == f"{word}\n"
    assert login.ctl("exec", "--", "echo", word).stdout == f"{word}\n"
    assert login.unit_of(login.show("MainPID")) == "subagentd.service"


def upgrade_under_work(login, upgrade):
    """The agents go on to use a helper, which must be found from a program whose own file is gone."""
    latch = login.latch()
    script = f"{latch.command}; subagentctl exec -- echo kept"
    program = [str(login.write(login.bin / "light", (ROOT / "tests/support/standin/light.sh").read_text(), 0o755))]
    login.manifest("light", command=program, prompt="literal", completion="signal", role="none")
    refs = [
        login.spawn(script, harness="light"),
        login.spawn(script, "--backend", "spawn"),
        login.ctl("run", script).stdout.strip(),
    ]
    latch.reached(3)
    waiting = login.popen("subagentctl", "wait", *refs)
    upgrade()
    latch.open()
    assert waiting.wait(PATIENCE) == 0
    assert [login.ctl("logs", ref).stdout.split()[-1] for ref in refs] == ["kept"] * 3
    assert login.send(refs[0], "echo again", "--wait") == "again"
    login.ctl("stop", refs[0])


def files_in(directory):
    return {path for path in directory.rglob("*") if not path.is_dir()}


@pytest.mark.timeout(2 * BUILDING)
def test_an_installation_and_the_package_work_without_the_checkout(login):
    checkout, aside = clone(login), login.root / "tmp/aside"
    login.repo()
    login.run("./dev", "install", cwd=checkout, timeout=BUILDING)
    package = login.root / "tmp/subagentd.deb"
    shutil.copy(login.run("./dev", "package", cwd=checkout, timeout=BUILDING).stdout.strip(), package)
    checkout.rename(aside)
    do_the_main_job(login, "installed")

    aside.rename(checkout)
    old_daemon, obsolete = login.show("MainPID"), login.write(login.prefix / "libexec/subagentd/obsolete", "")
    with (login.prefix / "share/subagentd/installed-files").open("a") as manifest:
        manifest.write("./libexec/subagentd/obsolete\n")

    def upgrade():
        assert "still open" in login.run("./dev", "uninstall", cwd=checkout, code=1).stderr
        login.run("./dev", "install", cwd=checkout)

    upgrade_under_work(login, upgrade)
    assert login.show("MainPID") != old_daemon
    assert not obsolete.exists()
    login.ctl("shutdown", "--all")
    login.run("./dev", "uninstall", cwd=checkout)
    assert files_in(login.prefix) == files_in(login.state_dir) != set()
    assert files_in(login.home / ".config/systemd") == set()
    assert login.show("LoadState", "subagentd.socket") == "not-found"

    shutil.rmtree(checkout)
    depends = login.run("dpkg-deb", "--field", package, "Depends").stdout
    assert {"tmux", "git", "openssh-client", "libsqlite3-0", "libssh-4"} <= set(re.findall(r"[\w.-]+", depends))
    dpkg = ["dpkg", "--no-triggers", "--force-unsafe-io"]
    as_root = {"root": True, "env": {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}}
    login.run(*dpkg, "--install", package, **as_root)
    do_the_main_job(login, "packaged")
    upgrade_under_work(login, lambda: login.run(*dpkg, "--install", package, **as_root))
    do_the_main_job(login, "outdated")
    assert "before an upgrade" in login.ctl("doctor").stdout
    login.ctl("shutdown")
    assert "before an upgrade" not in login.ctl("doctor").stdout
    listed = login.run("dpkg-deb", "--contents", package).stdout
    assert "/usr/share/zsh/vendor-completions/_subagentctl" in listed
    login.run(*dpkg, "--purge", "subagentd", **as_root)
    assert login.run("find", "/etc/systemd", "/usr/lib/systemd", "-name", "subagentd*").stdout == ""


def test_a_prefix_that_cannot_be_meant_or_used_is_refused(box):
    assert "one directory" in box.run(ROOT / "dev", "install", "--help", code=1).stderr
    staged = {"DESTDIR": box.root / "stage"}
    assert 'without "="' in box.run("cmake", "--install", BUILD, "--prefix", "/a=b", env=staged, code=1).stderr
    assert list(box.work.iterdir()) == []


def man(box, name):
    [page] = (BUILD / "share/man").glob(f"man?/{name}.?")
    shown = box.run("groff", "-k", "-t", "-man", "-wmac", "-Tutf8", "-P-cbou", "-rLL=1000n", "-rHY=0", page)
    assert shown.stderr == ""
    return shown.stdout


@pytest.mark.parametrize(("name", "page"), PAGES.items())
def test_a_man_page_has_every_term_of_its_page_of_the_manual(box, name, page):
    text = " ".join(man(box, name).split())
    assert f"NAME {name} - " in text
    assert re.findall(r"<\S+\.md\S*>", text) == []
    prose = re.sub(r"(?s)```.*?```", "", (ROOT / f"docs/{page}.md").read_text()).replace("\\|", "|")
    terms = [" ".join(term.split()) for term in re.findall(r"`([^`]+)`", prose) if term.isascii()]
    assert terms
    assert [term for term in terms if term not in text] == []


def test_the_man_page_has_every_command(box):
    commands = [line.split()[0] for line in box.run("subagentctl", "__complete", "").stdout.splitlines()[1:]]
    page = man(box, "subagentctl")
    assert [
        name for name in commands if not re.search(rf"^ +([\w ]+, |subagentctl )*{name}\b", page, re.MULTILINE)
    ] == []


@pytest.mark.parametrize("name", ["subagentd", "subagentctl"])
def test_the_version_is_the_changelogs(box, name):
    version = re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1]
    assert box.run(name, "--version").stdout == f"{name} {version}\n"
