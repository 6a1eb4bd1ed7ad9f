"""No route to a tree's removal loses work."""

import os
import random
import shutil

import pytest

from support.trees import branches, commit, finished, no_trace, tree_of, worktrees


@pytest.fixture(autouse=True)
def repository(box):
    box.repo()
    commit(box, **{".gitignore": "*.o\n", "tracked/deep/file": "1\n"})


def test_rm_names_the_work_of_every_launch_and_force_saves_it(box, standin):
    agent = standin.spawn("$ echo 1 >a; git add a; git commit -qm 'First launch'", "--worktree")
    box.wait(agent)
    box.ctl("stop", agent)
    box.restart()
    box.send(agent, "$ echo 2 >second.txt", "--wait")
    refusal = box.ctl("rm", agent, code=1).stderr
    assert "First launch" in refusal
    assert "second.txt" in refusal
    assert box.status(agent)["open"]

    whole_id = box.status(agent)["id"]
    assert f"refs/subagent/rescue/{whole_id}" in box.ctl("rm", "--force", agent).stderr
    assert no_trace(box)
    box.git("gc", "-q", "--prune=now")
    assert [rescue["id"] for rescue in box.json("restore")] == [whole_id]
    box.git("merge", "-q", box.ctl("restore", agent).stdout.strip())
    assert box.git("show", "HEAD:a", "HEAD:second.txt") == "1\n2"
    assert "exists already" in box.ctl("restore", agent, code=1).stderr
    box.ctl("restore", "nothing", code=6)


def test_an_ignored_file_made_since_setup_keeps_the_tree(box):
    agent = finished(box, "echo 1 >result.o")
    assert "ignored: result.o" in box.ctl("rm", agent, code=1).stderr
    box.ctl("rm", "--force", agent)
    assert no_trace(box)


@pytest.mark.parametrize("place", ["new", "tracked"])
def test_a_git_directory_that_is_no_repository_keeps_the_tree(box, place):
    agent = finished(box, f"mkdir -p {place}/.git; echo 1 >{place}/.git/config")
    assert f"ignored: {place}/.git\n" in box.ctl("rm", agent, code=1).stderr


def start_unprivileged(box):
    box.start(*(["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.getuid() == 0 else []))


@pytest.mark.parametrize(
    ("place", "mode"), [("closed", "000"), ("closed", "600"), ("tracked/deep", "300"), ("inner/closed.o", "000")]
)
def test_a_directory_that_cannot_be_read_keeps_the_tree(box, place, mode):
    start_unprivileged(box)
    nest = "git init -q inner; " if "inner" in place else ""
    agent = finished(box, f"{nest}mkdir -p {place}; echo 1 >{place}/work; chmod {mode} {place}")
    closed = tree_of(box, agent) / place
    box.ctl("stop", agent)
    for flags in ([], ["--force"]):
        refusal = box.ctl("rm", *flags, agent, code=1).stderr
        assert place in refusal
        assert "ignored" not in refusal
    closed.chmod(0o700)
    box.ctl("rm", "--force", agent)
    assert box.git("show", f"{box.ctl('restore', agent).stdout.strip()}:{place}/work") == "1"


def test_force_deletes_an_ignored_directory_that_cannot_be_read(box):
    start_unprivileged(box)
    agent = finished(box, "mkdir closed.o; echo 1 >closed.o/work; chmod 000 closed.o")
    assert "ignored: closed.o" in box.ctl("rm", agent, code=1).stderr
    box.ctl("rm", "--force", agent)
    assert no_trace(box)


@pytest.mark.parametrize("then", ["true", "rm file", "git init -q inner; echo 2 >inner/new"])
def test_force_saves_a_repository_in_a_tracked_directory(box, then):
    agent = finished(box, f"cd tracked/deep; git init -q; git add .; git commit -qm Hidden; {then}")
    assert "nested repository: tracked/deep\n" in box.ctl("rm", agent, code=1).stderr
    assert "saved as" in box.ctl("rm", "--force", agent).stderr
    assert no_trace(box)
    box.git("gc", "-q", "--prune=now")
    assert "Hidden" in box.git("log", "--format=%s", "--glob=refs/subagent/rescue")
    files = box.git("ls-tree", "-r", "--name-only", box.ctl("restore", agent).stdout.strip(), "tracked/deep")
    assert ("deep/file" in files, "inner/new" in files) == (then != "rm file", "inner" in then)


def test_a_repository_that_setup_made_in_a_tracked_directory_is_not_work(box):
    box.configure(repos={str(box.work): {"setup": "cd tracked; git init -q; git commit -q --allow-empty -m Setup"}})
    box.ctl("rm", finished(box, "true"))
    assert no_trace(box)


def test_retention_forgets_only_agents_with_nothing_unmerged(box):
    box.configure(retention="1ms")
    unmerged = [finished(box, "echo 1 >a"), finished(box, "git commit -q --allow-empty -m Mine")]
    finished(box, "true")
    box.ctl("gc")
    assert [agent["id"][:8] for agent in box.json("list")] == unmerged
    assert (tree_of(box, unmerged[0]) / "a").exists()
    assert len(branches(box)) == 2


def test_gc_leaves_trees_that_it_has_no_record_of(box):
    box.configure(retention="1ms")
    forgotten = tree_of(box, finished(box, "echo 1 >a"))
    by_hand = box.state_dir / "worktrees/by-hand"
    box.git("worktree", "add", "-q", "-b", "subagent/by-hand-00000000", by_hand)
    box.kill()
    for path in box.state_dir.glob("state.db*"):
        path.unlink()
    box.start()
    box.ctl("gc")
    assert (forgotten / "a").exists()
    assert (by_hand / "README").exists()
    assert len(worktrees(box)) == 2


@pytest.mark.parametrize("name", ["refs/worktree/kept", "MERGE_AUTOSTASH", "rebase-merge/autostash"])
def test_a_commit_that_only_the_trees_git_directory_names(box, name):
    agent = finished(
        box,
        f'file=$(git rev-parse --absolute-git-dir)/{name}; mkdir -p "${{file%/*}}"\n'
        'git commit-tree -p HEAD -m "Set aside" HEAD: >"$file"',
    )
    assert "Set aside" in box.ctl("rm", agent, code=1).stderr
    box.ctl("rm", "--force", agent)
    assert "Set aside" in box.git("log", "--format=%s", "--glob=refs/subagent/rescue")


# Each leaves the text $T somewhere. Those that commit have it as the subject too.
COMMIT = "echo $T >$T; git add $T; git commit -qm $T -- $T"
STEPS = {
    "commit": COMMIT,
    "untracked": 'mkdir -p "dir $T"; echo $T >"dir $T/é\n"',
    "modified": "echo $T >>README",
    "staged": "echo $T >$T; git add $T",
    "staged, then deleted": "echo $T >$T; git add $T; rm $T",
    "staged, then overwritten": "echo $T >$T; git add $T; echo other >$T",
    "overlooked": "git update-index --assume-unchanged .gitignore; echo $T >>.gitignore",
    "ignored": "echo $T >$T.o",
    "detached commit": f"git checkout -q --detach; {COMMIT}",
    "commit left behind": f"git checkout -q --detach; {COMMIT}; git checkout -q - 2>/dev/null",
    "commit on another branch": f"git checkout -q -b $T; {COMMIT}",
    "nested repository": f"git init -q $T; (cd $T; {COMMIT})",
    "repository in a tracked directory": f"git init -q tracked; (cd tracked; {COMMIT})",
}
ROUTES = ["close", "gc", "rm", "rm --force", "merge", "merge --squash"]


def surviving_text(box, path):
    """The files in the tree, and the history of the branches and rescue refs, and of the tree if it is there."""
    log = ["log", "--patch", "-m", "--format=subject %s"]
    text = box.git(*log, "--branches", "--glob=refs/subagent/rescue")
    for dot_git in path.glob("**/.git"):
        text += box.git(*log, "--reflog", "HEAD", cwd=dot_git.parent) + box.git("diff", "--cached", cwd=dot_git.parent)
    return text + box.run("grep", "-rh", "--exclude-dir=.git", "", path, code=None).stdout


@pytest.mark.parametrize("route", ROUTES)
def test_random_work_survives_every_route(box, route):
    box.configure(retention="1ms" if route == "gc" else "7d")
    chance = random.Random(route)
    # Every step alone, since one that keeps the tree would hide another that does not; then some together.
    cases = [[step] for step in STEPS] + [chance.sample(list(STEPS), chance.randint(2, 5)) for _ in range(4)]
    for number, steps in enumerate(cases):
        tokens = {step: f"work{number}x{chance.getrandbits(32):08x}" for step in steps}
        lasting = ["--branch", f"lasting{number}"] if len(steps) > 1 and number % 2 else []
        agent = finished(box, "\n".join(f"T={tokens[step]}; {STEPS[step]}" for step in steps), *lasting)
        path = tree_of(box, agent)
        box.ctl("stop", agent)
        if route == "gc":
            box.ctl("gc")
        elif route != "close":
            box.ctl(*route.split(), agent, code=None if route == "rm" else 0)
        # It waits its turn behind whatever is still being done to the tree.
        box.ctl("diff", agent, code=None)

        if route == "rm --force":
            assert not path.exists()
            tokens.pop("ignored", None)
        text = surviving_text(box, path)
        for step, token in tokens.items():
            assert f"{token}\n" in text + "\n", f"{step} was lost, of {steps}"
            assert COMMIT not in STEPS[step] or f"subject {token}" in text, f"{step} lost its commit, of {steps}"
        shutil.rmtree(path, ignore_errors=True)
