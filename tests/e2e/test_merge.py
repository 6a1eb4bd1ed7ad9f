"""Reviewing and merging an agent's work."""

import pytest

from support import until
from support.model import Reply
from support.programs import NotInstalled, set_up
from support.trees import branches, commit, finished, no_trace, tree_of, worktrees

WORK = "echo 1 >committed; git add committed; git commit -qm Mine; echo more >>README; echo 3 >untracked"


@pytest.fixture(autouse=True)
def repository(box):
    box.repo()


def state(box, directory=None):
    """All that a failed merge has to leave alone."""
    directory = directory or box.work
    files = {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}
    commands = (["for-each-ref"], ["ls-files", "--stage"], ["status", "--porcelain"])
    return files, [box.git(*command, cwd=directory) for command in commands]


def test_diff_shows_everything_since_the_base_and_touches_nothing(box):
    commit(box, **{".gitignore": "*.o\n"})
    agent = finished(box, f"{WORK}; touch ignored.o")
    commit(box, later="mine\n")
    before = state(box, tree_of(box, agent))
    patch = box.ctl("diff", agent).stdout
    assert [line for line in patch.splitlines() if line.startswith("+++")] == [
        "+++ b/README",
        "+++ b/committed",
        "+++ b/untracked",
    ]
    assert "3 files changed, 3 insertions" in box.ctl("diff", "--stat", agent).stdout
    assert box.json("diff", agent)["text"].count("\n+++ ") == 3
    assert state(box, tree_of(box, agent)) == before


def test_diff_uses_gits_pager_and_colours_on_a_terminal(box):
    agent = finished(box, WORK)
    box.git("config", "core.pager", "sed s/^/paged:/")
    shown = box.run("script", "-qec", f"subagentctl diff {agent}", "/dev/null").stdout
    assert "paged:\x1b[32m+" in shown


@pytest.mark.parametrize("setting", ["core.pager", "pager.diff"])
def test_diff_spells_out_control_characters_for_a_terminal_only(box, setting):
    agent = finished(box, r"printf 'fine\r\nrun\033[8m hidden\033]0;title\a\rover\302\233\n' >trick")
    box.git("config", setting, "sed s/^/paged:/")
    shown = box.run("script", "-qec", f"subagentctl diff {agent}", "/dev/null").stdout
    assert "paged:\x1b[32m+run^[[8m hidden^[]0;title^G^Mover<U+009B>\x1b[m" in shown
    assert "paged:\x1b[32m+\x1b[m\x1b[32mfine\x1b[m" in shown
    assert "+run\x1b[8m hidden" in box.ctl("diff", agent).stdout


def test_list_has_the_changes_as_soon_as_wait_returns(box):
    commit(box, **{".gitattributes": "slow filter=slow\n"})
    box.git("config", "filter.slow.clean", "sleep 0.1; cat")
    finished(box, "echo 1 >slow")
    assert [agent["changes"] for agent in box.json("list")] == ["1 file +1 -0"]


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize("squash", [False, True])
def test_merge_brings_all_the_work_and_keeps_the_users_edits(box, moved, squash):
    commit(box, edited="old\n")
    agent = finished(box, WORK, "--description", "Do the work")
    if moved:
        commit(box, later="mine\n")
    head = box.git("rev-parse", "HEAD")
    for name in ("edited", "staged", "scratch"):
        box.write(name, "new\n")
    box.git("add", "staged")
    box.ctl("merge", agent, *["--squash"] * squash)
    assert box.git("show", "HEAD:committed", "HEAD:untracked", "HEAD:README") == "1\n3\nA project.\nmore"
    assert box.git("status", "--porcelain").splitlines() == [" M edited", "A  staged", "?? scratch"]
    subjects = set(box.git("log", "--no-merges", "--format=%s", f"{head}..").splitlines())
    assert subjects == ({"Do the work"} if squash else {"Do the work", "Mine"})
    assert box.status(agent)["changes"] is None
    assert no_trace(box)
    assert "Nothing to merge" in box.ctl("merge", agent).stdout
    box.ctl("rm", agent)


@pytest.mark.parametrize("squash", [[], ["--squash"]])
def test_an_agent_goes_on_after_a_merge(box, standin, squash):
    agent = standin.spawn("$ echo 1 >a", "--worktree")
    box.wait(agent)
    commit(box, later="mine\n")
    box.ctl("merge", agent, *squash)
    assert no_trace(box)
    box.send(agent, "$ echo 2 >>a", "--wait")
    assert box.status(agent)["changes"] == "1 file +1 -0"
    box.ctl("merge", agent)
    assert (box.work / "a").read_text() == "1\n2\n"


@pytest.mark.parametrize("squash", [[], ["--squash"]])
@pytest.mark.parametrize("rewrite", ["commit --amend -m Reworded", "reset --hard HEAD~"])
def test_a_follow_up_after_the_user_has_amended_or_undone_the_merge(box, squash, rewrite):
    agent = finished(box, "echo 1 | tee a b; git add .; git commit -qm Mine")
    box.ctl("merge", agent, *squash)
    box.git(*rewrite.split())
    box.send(agent, "echo 2 >>a", "--wait")
    box.ctl("merge", agent)
    assert box.git("show", "HEAD:a", "HEAD:b") == "1\n2\n1"
    assert len(box.git("log", "--format=%h", "--", "b").split()) == 1
    assert "Nothing to merge" in box.ctl("merge", agent).stdout


def test_a_commit_that_the_user_has_dropped_does_not_come_back(box):
    commit(box, secret="1\n", good="1\n")
    agents = [finished(box, f"echo 1 >{name}; git add .; git commit -qm Mine") for name in "ab"]
    box.git("rm", "-q", "secret")
    box.git("commit", "-q", "--amend", "-m", "Without the secret")
    box.ctl("merge", agents[0])
    box.send(agents[1], "git rebase -q --onto main HEAD~", "--wait")
    assert box.status(agents[1])["changes"] == "1 file +1 -0"
    box.ctl("merge", agents[1])
    assert box.git("ls-files").split() == ["README", "a", "b", "good"]
    assert box.git("log", "--full-history", "--oneline", "--", "secret") == ""


def test_the_commit_hooks_judge_what_merge_commits(box):
    agent, other = finished(box, "echo token >a"), finished(box, "echo token >b")
    box.write(".git/hooks/pre-commit", "#!/bin/sh\n! git diff --cached | grep +token\n", 0o755)
    box.write(".git/hooks/commit-msg", '#!/bin/sh\ngrep -q ^feat: "$1" && printf "\\nId: 1\\n" >>"$1"\n', 0o755)
    before = state(box), state(box, tree_of(box, agent))
    assert "+token" in box.ctl("merge", agent, code=1).stderr
    assert (state(box), state(box, tree_of(box, agent))) == before
    box.send(agent, "echo fine >a", "--wait")
    assert "--message" in box.ctl("merge", agent, code=1).stderr
    assert "empty" in box.ctl("merge", agent, "-m", " ", code=2).stderr
    box.ctl("merge", agent, "--squash", "-m", "feat: a")
    assert box.git("log", "-1", "--format=%B").strip() == "feat: a\n\nId: 1"
    box.ctl("merge", other, "--no-verify")
    assert box.git("show", "HEAD:a", "HEAD:b") == "fine\ntoken"
    assert no_trace(box)


def test_what_a_pre_commit_hook_reformats_is_merged(box):
    agent = finished(box, "echo ugly >a")
    box.write(".git/hooks/pre-commit", "#!/bin/sh\necho neat >a; git add a\n", 0o755)
    box.ctl("merge", agent)
    assert (box.work / "a").read_text() == "neat\n"
    assert no_trace(box)


def test_odd_names_and_kinds_of_file_are_merged_as_they_are(box):
    commit(box, old="x\n" * 30, grows="1", program="1", **{"shrinks/file": "1"})
    agent = finished(
        box,
        r"""mv old new; chmod +x program; ln -s nowhere link; printf '\0\1' >binary
        touch -- -rf '*' ':(top)x' "$(printf 'a\nb')" "$(printf 'caf\351')" ' space ' '"quote'
        rm -r shrinks grows; mkdir grows; touch shrinks grows/file
        GIT_INDEX_FILE=$TMPDIR/index sh -c 'git add -A; git write-tree'""",
    )
    box.ctl("merge", agent)
    assert box.git("rev-parse", "HEAD^{tree}") == box.wait(agent)
    assert box.git("status", "--porcelain") == ""


@pytest.mark.parametrize("clash", ["committed", "modified", "untracked", "ignored"])
def test_a_conflict_lists_the_paths_and_changes_nothing(box, clash):
    agent = finished(box, WORK)
    name = "README" if clash in ("committed", "modified") else "untracked"
    box.write(name, "Mine.\n")
    if clash == "committed":
        commit(box)
    if clash == "ignored":
        box.write(".git/info/exclude", "committed\n")
        (box.work / name).rename(box.work / (name := "committed"))
    box.git("config", "merge.autoStash", "true")
    before = state(box), state(box, tree_of(box, agent))
    assert f"\n  {name}\n" in box.ctl("merge", agent, code=8).stderr
    assert (state(box), state(box, tree_of(box, agent))) == before


def test_the_agent_can_resolve_a_conflict(box):
    agent = finished(box, "echo theirs >README; git commit -qam Theirs")
    commit(box, README="ours\n", other="1\n")
    box.ctl("merge", agent, code=8)
    box.send(agent, "git merge main; true", "--wait")
    assert "merge is in progress" in box.ctl("merge", agent, code=1).stderr
    box.send(agent, "echo both >README; git commit -qam Resolve", "--wait")
    assert box.status(agent)["changes"] == "1 file +1 -1"
    box.ctl("merge", agent)
    assert (box.work / "README").read_text() == "both\n"


@pytest.mark.parametrize("committed", [False, True])
def test_merging_what_was_built_on_uncommitted_files(box, committed):
    box.write("README", "A project.\nHalf done.\n")
    box.write("unrelated", "private\n")
    agent = finished(box, "echo Done. >>README; echo 1 >a", "--dirty")
    if committed:
        box.git("commit", "-qam", "Half")
    else:
        box.write("a", "in the way\n")
        box.git("add", "-N", "a")
        before = state(box)
        box.ctl("merge", agent, code=8)
        assert state(box) == before
        box.git("rm", "-qf", "a")
    box.ctl("merge", agent)
    assert box.git("show", "HEAD:README") == "A project.\nHalf done.\nDone."
    assert box.git("status", "--porcelain") == "?? unrelated"
    assert box.git("log", "--oneline", "--", "unrelated") == ""


def test_uncommitted_files_stay_out_even_if_the_agent_amends_their_commit(box):
    box.write("unrelated", "private\n")
    agent = finished(box, "echo 1 >a; git add a; git commit -q --amend -m Mine", "--dirty")
    (box.work / "unrelated").unlink()
    box.ctl("merge", agent)
    assert box.git("ls-files").split() == ["README", "a"]


@pytest.mark.parametrize("squash", [[], ["--squash"]])
def test_a_merge_that_the_daemon_does_not_live_to_see_happens_once(box, squash):
    agent = finished(box, WORK)
    latch = box.latch()
    box.write(".git/hooks/post-merge", f"#!/bin/sh\n{latch.command}\n", 0o755)
    box.popen("subagentctl", "merge", agent, *squash)
    latch.reached()
    box.restart()
    latch.open()
    assert "Nothing to merge" in box.ctl("merge", agent, *squash).stdout
    assert (box.work / "README").read_text() == "A project.\nmore\n"
    assert no_trace(box)


def test_work_merged_by_hand_is_no_longer_unmerged(box):
    agent = finished(box, "echo 1 >a; git add a; git commit -qm Mine")
    box.git("merge", "-q", box.status(agent)["branch"])
    box.ctl("rm", agent)
    assert no_trace(box)


def test_merge_is_refused_while_the_agent_works_and_in_the_wrong_place(box):
    latch = box.latch()
    agent = box.spawn(f"echo 1 >a; {latch.command}", "--worktree")
    latch.reached()
    assert "+1" in box.ctl("diff", agent).stdout
    assert "still working" in box.ctl("merge", agent, code=1).stderr
    latch.open()
    box.wait(agent)
    for elsewhere in (box.home, box.repo(box.home / "other"), tree_of(box, agent)):
        assert str(box.work) in box.ctl("merge", agent, cwd=elsewhere, code=2).stderr


def test_a_tree_stays_while_another_agent_is_open_in_it(box, standin):
    author = standin.spawn("$ echo 1 >a; git add a; git commit -qm Mine", "--worktree")
    box.wait(author)
    reviewer = standin.spawn("$ cat a", "--in", author)
    assert box.wait(reviewer) == "1"
    box.ctl("stop", author)
    assert box.send(reviewer, "$ cat a", "--wait") == "1"
    assert box.status(reviewer)["changes"] is None
    box.ctl("rm", reviewer)
    until(lambda: not worktrees(box), "the tree to go")
    assert branches(box) == [box.status(author)["branch"]]


def test_the_recipe_on_the_real_programs(box, model):
    try:
        programs = {name: set_up(name, box, model) for name in ("claude", "codex", "pi")}
    except NotInstalled as reason:
        pytest.skip(str(reason))
    # pi asks about trust only where there is something to load.
    commit(box, **{".pi/settings.json": "{}"})

    def change(program, line):
        command = f"echo {line} >>retry.txt && git add retry.txt && git commit -qm {line}"
        return model.script(Reply(tools=[program.shell(command)]), f"Added {line}.")

    agents = {}
    for name, program in programs.items():
        flags = ["--group", "retries", "--name", f"try-{name}", "--permissions", "bypass"]
        agents[name] = program.spawn(f"Add retries. {change(program, name)}", *flags, role="implementer")
    assert box.ctl("wait", "--group", "retries", timeout=180).stdout.split()[1::2] == ["done"] * 3
    stats = box.ctl("diff", "--stat", "--group", "retries").stdout
    assert stats.count("retry.txt | 1 +") == 3
    for name, agent in agents.items():
        assert f"try-{name}" in stats
        assert box.git("log", "-1", "--format=%s", box.status(agent)["branch"]) == name

    best, claude = agents.pop("codex"), programs["claude"]
    tag = model.script(Reply(tools=[claude.read(tree_of(box, best) / "retry.txt")]), "Add a back-off.")
    reviewer = claude.spawn(f"Review this. {tag}", "--in", best, role="reviewer")
    review = box.wait(reviewer)
    assert "codex" in "".join(model.asked(tag)[-1].texts("tool"))
    assert box.send(best, f"{review} {change(programs['codex'], 'back-off')}", "--wait") == "Added back-off."

    box.ctl("merge", best)
    assert (box.work / "retry.txt").read_text() == "codex\nback-off\n"
    box.ctl("rm", *agents.values(), code=1)
    box.ctl("rm", "--force", "--group", "retries")
    box.ctl("rm", reviewer)
    assert no_trace(box)
    assert len(box.json("restore")) == 2
