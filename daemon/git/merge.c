/*
 * Brings a tree's work into the client's checkout. The result is worked out among git's objects, and the
 * checkout then only fast-forwards to it, which git does whole or not at all, around the user's other edits.
 */
#include "common/text.h"
#include "daemon/git/commit.h"
#include "daemon/git/lock.h"
#include "daemon/git/operations.h"
#include "daemon/git/tree.h"

#include <stdio.h>
#include <string.h>

static struct place target;
static const char *target_head, *target_name;

static void open_target(void)
{
    target = AT(client_checkout());
    if (!target.dir || !same(git_common_dir(target), tree.repo.dir))
        die(ERR_USAGE, "%s belongs to the repository %s; run merge there", tree.name, tree_field("repo"));
    if (same(target.dir, tree.path))
        die(ERR_USAGE,
            "this is the worktree of %s itself; run merge in the checkout that is to get the work, such as "
            "%s",
            tree.name, tree_field("repo"));
    const char *unfinished = git_unfinished(git(target, "rev-parse", "--absolute-git-dir"));
    if (unfinished)
        die(ERR_REFUSED, "a %s is in progress in %s; finish or abort it first", unfinished, target.dir);
}

static void lock_target(void)
{
    lock(tree.repo.dir);
    target_name = git_branch(target) ?: "HEAD";
    if (!(target_head = git_resolve(target, "HEAD")))
        die(ERR_REFUSED, "branch %s has no commits to merge into", target_name);
}

/* With a `base`, only what follows it in `theirs` is merged. The output is a tree, then the paths that
 * conflict. */
static struct outcome try_merge(const char *base, const char *ours, const char *theirs)
{
    /* If the agent has merged the user's branch since, git finds that as a second merge base. */
    if (base)
        ours = git_commit(target, FOR_US, git_tree_of(target, ours), LIST(base, ours), "Ours");
    /* The agent may have amended or rebased the base, and it still must not count as the agent's change. */
    if (base && !git_is_ancestor(target, base, theirs))
        theirs = git_commit(target, FOR_US, git_tree_of(target, theirs), LIST(base, theirs), "Theirs");
    struct outcome merged =
        run(target, "git", "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs);
    if (merged.status == 129)
        die(ERR_CONFIG, "merge needs git 2.38 or later");
    return merged.status == 1 && merged.length ? merged : must(merged);
}

static const char *merge_commits(const char *base, const char *ours, const char *theirs)
{
    struct outcome merged = try_merge(base, ours, theirs);
    GPtrArray *fields = output_split(merged, '\0');
    const char *files = g_ptr_array_steal_index(fields, 0);
    if (merged.status)
        die(ERR_CONFLICT,
            "%s conflicts with %s in:%s\nnothing was changed; the agent can resolve it if you send it "
            "\"Merge %s into your branch\"",
            tree.name, target_name, list_show(fields, ""),
            same(target_name, "HEAD") ? target_head : target_name);
    return files;
}

/* Where the work that the target lacks begins. */
struct base {
    const char *commit;
    bool is_private; /* it is in no history of the user's, and must not get there */
};

/*
 * Whether the user has taken back the last merge, as with `git reset`, and not merely amended or rebased it.
 */
static bool is_undone(json_object *last)
{
    if (git_is_ancestor(target, json_str(last, "commit"), target_head) ||
        !git_resolve(target, json_str(last, "base")))
        return false;
    struct outcome again = try_merge(json_str(last, "base"), target_head, tree.base);
    if (again.status)
        note("the last merge has been rewritten in %s, so only the work since then was merged", target_name);
    return !again.status && !same(again.out, git_tree_of(target, target_head));
}

static struct base find_base(const char *work)
{
    json_object *record = json_get(request, "tree"), *last = json_get(record, "last_merge");
    if (git_is_ancestor(target, tree.base, target_head))
        return (struct base){tree.base, false};
    if (last && !is_undone(last))
        return (struct base){tree.base, true};
    if (last)
        note("%s lacked what was merged last time, so that is included", target_name);
    json_object *known = last ?: record;
    const char *commit = last ? json_str(last, "base") : tree.base;
    if (git_is_ancestor(target, commit, target_head))
        return (struct base){commit, false};
    /* Commits that the user has amended or dropped since the spawn must not come back with the agent's. */
    bool discarded = !tree.lasting && git_is_ancestor(target, commit, work) &&
                     *git(target, "rev-list", "-1", commit, "--not", "--exclude=subagent/*", "--branches",
                          "--tags", "--remotes", "--");
    return (struct base){commit, discarded || json_flag(known, "private_base")};
}

static void remember_merge(struct base base, const char *work, const char *result)
{
    json_object *last = json_object_new_object();
    json_set_str(last, "commit", result);
    json_set_str(last, "base", base.commit);
    json_set_bool(last, "private_base", base.is_private);
    tree_update("last_merge", last);
    tree_set_base(work, !git_is_ancestor(target, work, result));
}

/*
 * The files that --dirty gave the agent, that it went on to change, and that the user still has just so. The
 * agent's change means nothing without them, so they are committed before it.
 */
static GPtrArray *adopted_paths(const struct survey *survey)
{
    GPtrArray *paths = list_new();
    struct snapshot users = snapshot_take(target.dir);
    if (!users.staged)
        return paths;
    GHashTable *uncommitted = list_to_set(git_changed(target, target_head, users.files));
    GHashTable *edited_since = list_to_set(git_changed(target, survey->since, users.files));
    GHashTable *staged = list_to_set(git_changed(target, target_head, users.staged));
    GHashTable *unstaged = list_to_set(git_changed(target, users.staged, users.files));
    EACH (path, git_changed(target, survey->since, survey->files))
        if (g_hash_table_contains(uncommitted, path) && !g_hash_table_contains(edited_since, path) &&
            !(g_hash_table_contains(staged, path) && g_hash_table_contains(unstaged, path)))
            list_add(paths, path);
    return paths;
}

static void stage(struct place place, GPtrArray *paths)
{
    git(fed(place, paths, '\0'), "update-index", "-z", "--add", "--remove", "--replace", "--stdin");
}

static const char *commit_adopted(GPtrArray *paths)
{
    struct place scratch = scratch_index(target);
    git(scratch, "read-tree", target_head);
    stage(scratch, paths);
    return commit_checked(target, git(scratch, "write-tree"), LIST(target_head),
                          format("Changes that %s started from", tree.name));
}

static const char *index_before;

static void undo_adoption(void)
{
    git(target, "update-ref", "-m", "subagentd: merge undone", "HEAD", target_head);
    /* The file itself, since a tree cannot hold marks such as `git add -N`. */
    const char *index = git_path(target, "index"), *copy = format("%s.subagentd", index);
    must(run(AT("/"), "cp", "--preserve=mode,timestamps", index_before, copy));
    if (rename(copy, index) < 0)
        die_errno("restore", index);
}

static void adopt(GPtrArray *paths, const char *commit)
{
    index_before = scratch_index(target).index;
    stage(target, paths);
    on_death(undo_adoption);
    git(target, "update-ref", "-m", "subagentd: merge", "HEAD", commit, target_head);
}

static void fast_forward(const char *commit)
{
    g_setenv("GIT_REFLOG_ACTION", format("subagentctl merge %s", tree.name), TRUE);
    struct outcome moved =
        run(target, "git", "merge", "--quiet", "--ff", "--ff-only", "--no-squash", "--commit",
            "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", commit);
    g_unsetenv("GIT_REFLOG_ACTION");
    if (!moved.status)
        return;
    /* In any language, git lists the files that are in the way after a tab. */
    GPtrArray *paths = list_new();
    EACH (line, list_split(format("%s", moved.err), strlen(moved.err), '\n'))
        if (*line == '\t')
            list_add(paths, line + 1);
    if (paths->len)
        die(ERR_CONFLICT,
            "%s conflicts with your uncommitted files:%s\nnothing was changed; commit, stash or move them "
            "first",
            tree.name, list_show(paths, ""));
    must(moved);
}

static const char *squash_message(const struct survey *survey, struct base base)
{
    if (json_str(request, "message"))
        return json_str(request, "message");
    const char *subjects = git(target, "log", "--reverse", "--no-merges", "--no-show-signature",
                               "--format=* %s", survey->head, "--not", base.commit, target_head, "--");
    return format("%s%s%s", tree_field("title"), *subjects ? "\n\n" : "", subjects);
}

/* Gives the tree's own branch the commit of its files, so that it is clean, and later work builds on that. */
static void settle_tree(const struct survey *survey, const char *work)
{
    if (same(work, survey->head))
        return;
    git(tree.here, "update-ref", "-m", "subagentd: merged", "HEAD", work, survey->head);
    /* A version that was only staged is not in the commit. */
    const char *staged = survey->snapshot.staged;
    GHashTable *overwritten = list_to_set(git_changed(tree.here, staged, survey->files));
    EACH (path, git_changed(tree.here, survey->snapshot.committed, staged)) {
        if (g_hash_table_contains(overwritten, path)) {
            rescue(survey);
            lock(tree.repo.dir);
            break;
        }
    }
    git(tree.here, "read-tree", "--reset", "-i", work);
}

void op_merge(void)
{
    if (json_str(request, "message") && text_is_blank(json_str(request, "message")))
        die(ERR_USAGE, "the commit message is empty");
    struct survey survey = survey_take();
    if (survey.unfinished || (tree.presence == TREE_PRESENT && !survey.snapshot.staged))
        die(ERR_REFUSED, "a %s is in progress in %s; have the agent finish or abort it first",
            survey.unfinished ?: "merge", tree.path);
    open_target();
    /* Hooks may take minutes, so this comes before the lock. */
    const char *work = same(survey.files, git_tree_of(target, survey.head))
                           ? survey.head
                           : commit_snapshot(&survey.snapshot, survey.head,
                                             json_str(request, "message") ?: tree_field("title"));
    lock_target();
    json_set_str(reply, "into", target_name);

    struct base base = find_base(work);
    bool squash = base.is_private || json_flag(request, "squash");
    GPtrArray *adopted = base.is_private ? adopted_paths(&survey) : list_new();
    const char *ours = adopted->len ? commit_adopted(adopted) : target_head, *result;
    if (same(work, base.commit) || git_is_ancestor(target, work, ours)) {
        result = ours;
    } else if (!squash && git_is_ancestor(target, ours, work)) {
        result = work;
    } else {
        const char *files = merge_commits(base.is_private ? base.commit : NULL, ours, work);
        if (!squash)
            result = commit_checked(target, files, LIST(ours, work),
                                    json_str(request, "message") ?: format("Merge branch '%s'", tree.branch));
        else if (same(files, git_tree_of(target, ours)))
            result = ours;
        else
            result = commit_checked(target, files, LIST(ours), squash_message(&survey, base));
    }

    if (adopted->len)
        adopt(adopted, ours);
    if (!same(result, ours))
        fast_forward(result);
    on_death(NULL);
    json_set_str(reply, "commit", same(result, target_head) ? NULL : result);
    json_set_str(reply, "summary",
                 g_strstrip(git(target, "diff-tree", "-r", "-M", "--shortstat", target_head, result)));
    if (adopted->len)
        note("your uncommitted changes that the agent built on were committed first:%s",
             list_show(adopted, ""));
    if (survey.nested->len)
        note("work inside these nested repositories was not merged:%s", list_show(survey.nested, ""));
    if (!same(work, base.commit))
        remember_merge(base, work, result);
    settle_tree(&survey, work);
    unlock(tree.repo.dir);
}
