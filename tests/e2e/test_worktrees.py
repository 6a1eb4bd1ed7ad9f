"""Making worktrees, and the states that ordinary repositories are in."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import until
from support.trees import branches, commit, finished, no_trace, tree_of, worktrees


@pytest.fixture(autouse=True)
def repository(box):
    box.repo()


def test_an_implementer_works_in_a_tree_named_after_its_task(box):
    agent = box.spawn("echo new >new.txt; pwd", "--description", "Add retries!", role="implementer")
    path = Path(box.wait(agent))
    status = box.status(agent)
    assert path == box.state_dir / f"worktrees/add-retries-{agent}"
    assert (status["worktree"], status["cwd"]) == (str(path), str(path))
    assert (status["branch"], status["changes"]) == (f"subagent/add-retries-{agent}", "1 file +1 -0")
    assert "1 file +1 -0" in box.ctl("list").stdout
    assert box.git("status", "--porcelain") == ""


def test_a_tree_that_holds_nothing_goes_when_its_agent_closes_and_returns_with_it(box, standin):
    agent = standin.spawn("$ pwd", "--worktree")
    path = box.wait(agent)
    box.ctl("stop", agent)
    assert no_trace(box)
    assert box.send(agent, "$ pwd; cat README", "--wait") == f"{path}\nA project."


def test_the_branch_stays_if_it_has_commits(box):
    agent = finished(box, "echo 1 >a; git add a; git commit -qm Mine")
    until(lambda: not worktrees(box), "the tree to go")
    assert box.git("log", "-1", "--format=%s", box.status(agent)["branch"]) == "Mine"
    assert box.wait(box.spawn("cat a", "--in", agent)) == "1"


def test_without_a_worktree_the_agent_works_in_place(box):
    outside = box.home / "plain"
    outside.mkdir()
    assert box.wait(box.spawn("pwd", "--no-worktree", role="implementer")) == str(box.work)
    agent = box.spawn("pwd", role="implementer", cwd=outside)
    assert box.wait(agent) == str(outside)
    assert "no worktree" in box.ctl("diff", agent, code=2).stderr
    assert (
        "not in one" in box.ctl("spawn", "--harness=shell", "--worktree", "general", "pwd", cwd=outside, code=2).stderr
    )


@pytest.mark.parametrize("tracked", [True, False])
def test_it_starts_in_the_same_subdirectory(box, tracked):
    directory = box.write("a b/'#(touch x)/file", "text\n").parent
    if tracked:
        commit(box)
    agent = box.spawn("pwd", "--worktree", cwd=directory)
    assert box.wait(agent) == f"{tree_of(box, agent)}/a b/'#(touch x)"


def test_a_named_branch_lasts_and_is_used_again(box):
    first = finished(box, "echo 1 >a; git add a; git commit -qm One", "--branch", "feature/x")
    path = tree_of(box, first)
    assert "stay" in box.ctl("rm", first).stderr
    second = box.spawn("pwd; cat a", "--branch", "feature/x")
    assert box.wait(second) == f"{path}\n1"
    box.ctl("rm", "--force", second)
    assert (worktrees(box), branches(box)) == ([], ["feature/x"])


def test_base_chooses_the_start(box):
    commit(box, README="Later.\n")
    assert box.wait(box.spawn("cat README", "--base", "HEAD~")) == "A project."


def test_uncommitted_files_are_left_out_with_a_word_or_taken_along(box):
    box.write("README", "Edited.\n")
    box.write("staged", "s\n")
    box.git("add", "staged")
    box.write("untracked", "u\n")
    index = (box.work / ".git/index").read_bytes()
    plain = box.ctl("spawn", "--harness=shell", "--worktree", "--wait", "general", "cat *")
    assert plain.stdout == "A project.\n"
    assert "3 uncommitted files" in plain.stderr
    agent = box.spawn("cat *", "--dirty")
    assert box.wait(agent) == "Edited.\ns\nu"
    assert box.ctl("diff", agent).stdout == ""
    assert (box.work / ".git/index").read_bytes() == index
    until(lambda: no_trace(box), "both trees to go")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--base", "nowhere"], '"nowhere" is not a commit'),
        (["--base=--help"], "taken for an option"),
        (["--branch", "a..b"], "not a valid branch name"),
        (["--branch=@{-1}"], "not a valid branch name"),
        (["--branch", "main"], "checked out"),
        (["--branch", "main", "--base", "HEAD"], "exists already"),
        (["--dirty", "--base", "HEAD~"], "cannot go with --base"),
    ],
)
def test_a_bad_request_makes_nothing(box, flags, message):
    commit(box, a="1\n")
    refused = box.ctl("spawn", "--harness=shell", *flags, "general", "true", code=2)
    assert message in refused.stderr
    assert box.json("list", "--all") == []
    assert no_trace(box)


def test_copy_and_setup_prepare_the_tree_and_are_not_the_agents_work(box):
    commit(box, **{".gitignore": ".env\n*.key\ndeps/\n", ".worktreeinclude": "*.key\r\nnotes\r\n"})
    for name in (".env", "certs/dev.key", "notes", "unignored.secret"):
        box.write(name, f"{name}\n")
    setup = 'mkdir deps; echo "$TOKEN" >deps/x; chmod a-w deps; echo installed; echo warned >&2'
    box.configure(repos={"~/work": {"copy": [".env", "*.secret", "absent"], "setup": setup}})
    agent = box.spawn("cat .env certs/dev.key *.secret deps/x; test ! -e notes", "--worktree", env={"TOKEN": "mine"})
    assert box.wait(agent) == ".env\ncerts/dev.key\nunignored.secret\nmine"
    assert "installed\nwarned\n" in box.ctl("logs", agent).stdout
    assert box.ctl("diff", agent).stdout == ""
    until(lambda: no_trace(box), "the tree to go")


def test_a_failed_setup_fails_the_spawn_and_leaves_nothing(box):
    box.configure(repos={str(box.work): {"setup": "touch half; echo no network; exit 3"}})
    agent = box.spawn("touch $HOME/ran", "--worktree")
    box.wait(agent, code=1)
    assert "status 3" in box.status(agent)["message"]
    assert "no network" in box.ctl("logs", agent).stdout
    assert no_trace(box)
    assert not (box.home / "ran").exists()


@pytest.mark.parametrize("restart", [False, True])
def test_a_slow_setup_delays_nobody_and_can_be_stopped(box, restart):
    latch = box.latch()
    box.configure(repos={str(box.work): {"setup": f'test -z "$SLOW" || {latch.command}'}})
    slow = box.spawn("true", "--worktree", env={"SLOW": "1"})
    latch.reached()
    assert box.wait(box.spawn("echo quick", "--worktree")) == "quick"
    if restart:
        box.restart()
    box.ctl("stop", slow)
    assert box.status(slow)["state"] == "stopped"
    until(lambda: no_trace(box), "the half-made tree to go")


def test_setup_outlasts_the_daemon_and_runs_once(box):
    latch = box.latch()
    box.configure(repos={str(box.work): {"setup": f"echo once >>$HOME/runs; {latch.command}"}})
    agent = box.spawn("cat $HOME/runs", "--worktree")
    latch.reached()
    box.restart()
    latch.open()
    assert box.wait(agent) == "once"


def test_logs_follow_the_setup_as_it_runs(box):
    first, second = box.latch(), box.latch()
    box.configure(repos={str(box.work): {"setup": f"{first.command}; echo fetching; {second.command}"}})
    agent = box.spawn("true", "--worktree")
    follower = box.popen("subagentctl", "logs", "-f", agent)
    assert follower.stdout.readline().startswith("$ ")
    first.open()
    assert follower.stdout.readline() == "fetching\n"
    assert box.status(agent)["reason"] == "worktree"
    second.open()
    box.wait(agent)


def test_sixteen_spawns_at_once_from_a_remote_branch(box):
    clone = box.home / "clone"
    box.git("clone", "-q", box.work, clone)
    box.start()
    with ThreadPoolExecutor(16) as pool:
        agents = list(pool.map(lambda n: box.spawn(f"touch {n}", "--base", "origin/main", cwd=clone), range(16)))
    box.ctl("wait", *agents)
    assert len(set(worktrees(box, clone))) == 16
    assert branches(box, clone) == sorted(box.status(agent)["branch"] for agent in agents)


def test_a_repository_without_commits(box):
    box.git("init", "-q", empty := box.home / "empty")
    refused = box.ctl("spawn", "--harness=shell", "--worktree", "general", "pwd", cwd=empty, code=2)
    assert "no commits yet" in refused.stderr
    in_place = box.ctl("spawn", "--harness=shell", "--wait", "implementer", "pwd", cwd=empty)
    assert in_place.stdout == f"{empty}\n"
    assert "no commits yet" in in_place.stderr


KINDS = {
    "shallow": "git clone -q --depth 1 file://$HOME/work other",
    "sparse": "git clone -q --sparse work other",
    "bare with a worktree": "git clone -q --bare work bare.git; git -C bare.git worktree add -q ../other main",
    "separate git directory": "git clone -q --separate-git-dir elsewhere work other",
    "submodule": "git init -q outer; git -C outer -c protocol.file.allow=always submodule add -q $HOME/work inner;"
    " ln -s outer/inner other",
    "sha256": "git init -q --object-format=sha256 other; cd other; cp ../work/R* .; git add .; git commit -qm Start",
    "split index": "git clone -q -c core.splitIndex=true -c core.untrackedCache=true work other",
    "crlf": "git clone -q -c core.autocrlf=true -c core.safecrlf=true work other",
    "own merge habits": "git clone -q -c merge.ff=false -c branch.main.mergeOptions='--squash --no-commit' work other",
    "only explicit bare ones": "git clone -q work other; git config --global safe.bareRepository explicit",
    "name that is not UTF-8": "d=$(printf 'caf\\351'); git clone -q work $d; ln -s $d other",
}


@pytest.mark.parametrize("kind", KINDS)
def test_other_kinds_of_repository(box, kind):
    commit(box, **{"deep/file": "1\n"})
    box.run("sh", "-ec", KINDS[kind], cwd=box.home)
    other = box.home / "other"
    merged, removed = (finished(box, f"echo 1 >{name}; echo 2 >>README", cwd=other) for name in "ab")
    assert box.status(merged)["changes"] == "2 files +2 -0"
    assert "2 files changed" in box.ctl("diff", "--stat", merged).stdout
    box.ctl("merge", merged, cwd=other)
    assert box.git("show", "--format=", "--name-only", cwd=other) == "README\na"
    assert box.git("status", "--porcelain", cwd=other) == ""
    box.ctl("rm", "--force", removed)
    assert box.git("show", box.ctl("restore", removed, cwd=other).stdout.strip() + ":b", cwd=other) == "1"
    assert not list(box.state_dir.glob("worktree*/*"))


def test_a_detached_head(box):
    box.git("checkout", "-q", "--detach")
    commit(box, a="1\n")
    box.ctl("merge", finished(box, "cp a b"))
    assert box.git("show", "HEAD:b") == "1"


def test_spawning_from_inside_another_agents_tree(box):
    parent = finished(box, "echo 1 >a; git add a; git commit -qm One; touch scratch")
    outer = tree_of(box, parent)
    child = finished(box, "cp a b", cwd=outer)
    box.ctl("merge", child, cwd=outer)
    box.ctl("merge", parent)
    assert box.git("ls-files").split() == ["README", "a", "b", "scratch"]
    assert no_trace(box)


def test_submodules_are_checked_out_and_their_work_is_guarded(box):
    library = box.repo(box.home / "library")
    box.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "lib")
    commit(box)
    shutil.rmtree(library)
    settings = (box.work / ".git/config").read_text()
    assert box.wait(box.spawn("cat lib/README", "--worktree")) == "A project."
    until(lambda: no_trace(box), "the clean tree to go")

    agent = finished(box, "cd lib; echo 1 >a; git add a; git commit -qm Inner; echo 2 >b")
    assert "nested repository: lib" in box.ctl("rm", agent, code=1).stderr
    box.ctl("rm", "--force", agent)
    branch = box.ctl("restore", agent).stdout.strip()
    assert box.git("show", f"{branch}:lib/a", f"{branch}:lib/b") == "1\n2"
    assert "Inner" in box.git("log", "--format=%s", "--glob=refs/subagent/rescue")
    assert (box.work / ".git/config").read_text() == settings
    assert box.git("status", "--porcelain") == ""


def test_a_failing_checkout_hook_fails_the_spawn_and_leaves_nothing(box):
    box.write(".git/hooks/post-checkout", "#!/bin/sh\necho lfs is missing >&2; exit 2\n", 0o755)
    agent = box.spawn("true", "--worktree")
    box.wait(agent, code=1)
    assert "lfs is missing" in box.status(agent)["message"]
    assert no_trace(box)


def test_without_an_identity_work_is_rescued_but_no_commit_enters_the_history(box):
    box.write(box.home / ".gitconfig", "[user]\nuseConfigOnly = true\n")
    box.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n", 0o755)
    agent = finished(box, "echo 1 >a")
    assert "user.name" in box.ctl("merge", agent, code=2).stderr
    assert box.git("log", "--format=%s") == "Start"
    box.ctl("rm", "--force", agent)
    assert box.git("show", box.ctl("restore", agent).stdout.strip() + ":a") == "1"


def test_a_rebase_in_progress_allows_a_spawn_but_no_merge(box):
    commit(box, a="1\n")
    box.git("rebase", "-q", "--exec", "false", "HEAD~", code=1)
    agent = finished(box, "echo 2 >b")
    assert "rebase is in progress" in box.ctl("merge", agent, code=1).stderr
    box.git("rebase", "--abort")
    box.ctl("merge", agent)
    assert (box.work / "b").exists()


def test_a_tree_deleted_by_hand(box):
    agent = finished(box, "echo 1 >a; git add a; git commit -qm One; touch scratch")
    shutil.rmtree(tree_of(box, agent))
    assert "+1" in box.ctl("diff", agent).stdout
    assert box.send(agent, "cat a; touch scratch", "--wait") == "1"
    box.ctl("stop", agent)
    shutil.rmtree(tree_of(box, agent))
    box.ctl("merge", agent)
    assert box.git("ls-files").split() == ["README", "a"]
    assert no_trace(box)


def test_a_repository_that_has_moved(box):
    agent = finished(box, "echo 1 >a")
    path = tree_of(box, agent)
    (box.work / ".git").rename(box.home / "moved")
    assert "no longer at" in box.ctl("rm", agent, code=1).stderr
    assert "left as it is" in box.ctl("rm", "--force", agent).stderr
    assert (path / "a").exists()


def test_a_job_runs_in_an_agents_tree_and_keeps_it(box):
    latch = box.latch()
    agent = finished(box, "echo 1 >a; git add a; git commit -qm One")
    until(lambda: not worktrees(box), "the tree to go")
    job = box.ctl("run", "--in", agent, "--", f"{latch.command}; cat a").stdout.strip()
    latch.reached()
    assert "is working in it" in box.ctl("rm", "--force", agent, code=1).stderr
    latch.open()
    box.ctl("wait", job)
    assert box.ctl("logs", job).stdout == "1\n"


def test_any_process_in_a_tree_keeps_it(box, standin):
    agent = standin.spawn("$ true", "--worktree")
    box.wait(agent)
    path = tree_of(box, agent)
    shell = box.popen("cat", cwd=path, stdin=subprocess.PIPE)
    box.ctl("stop", agent)
    assert f"process {shell.pid} (cat)" in box.ctl("rm", agent, code=1).stderr
    assert (path / "README").exists()
    shell.communicate("")
    box.ctl("rm", agent)
    assert no_trace(box)
