"""Short forms for tests of worktrees, in the repository at `box.work`."""

from pathlib import Path


def commit(box, **files):
    """Writes the files, and commits everything."""
    for name, content in files.items():
        box.write(name, content)
    box.git("add", "-A")
    box.git("commit", "-qm", "Change")


def finished(box, script, *flags, **options):
    """An agent that has run the script in a worktree."""
    agent = box.spawn(f"set -e\n{script}", "--worktree", *flags, **options)
    box.wait(agent)
    return agent


def tree_of(box, agent):
    return Path(box.status(agent)["worktree"])


def worktrees(box, repo=None):
    """The names of the linked worktrees that git knows. `git worktree list` fails if one goes meanwhile."""
    return sorted(path.name for path in ((repo or box.work) / ".git/worktrees").glob("*"))


def branches(box, repo=None):
    """All but main."""
    names = box.git("for-each-ref", "--format=%(refname:short)", "refs/heads", cwd=repo).split()
    return [name for name in names if name != "main"]


def no_trace(box):
    return not (worktrees(box) or branches(box) or list(box.state_dir.glob("worktree*/*")))
