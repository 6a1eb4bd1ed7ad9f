/*
 * Brings a tree's work into the client's checkout. The result is worked out among git's objects, and the
 * checkout then only fast-forwards to it, which git does whole or not at all, around the user's other edits.
 */
#include "daemon/git/operations.h"
#include "daemon/git/tree.h"

#include <stdio.h>
#include <string.h>

static struct place target;
static const char *target_head, *target_name;

static void open_target(void)
{
    target = AT(client_checkout());
    if (!target.dir || !same(common_dir(target), tree.repo.dir))
        die(ERR_USAGE, "%s belongs to the repository %s; run merge there", tree.name, tree_field("repo"));
    if (same(target.dir, tree.path))
        die(ERR_USAGE,
            "this is the worktree of %s itself; run merge in the checkout that is to get the work, such as "
            "%s",
            tree.name, tree_field("repo"));
    lock(tree.repo.dir);
    const char *unfinished = git_unfinished(target);
    if (unfinished)
        die(ERR_REFUSED, "a %s is in progress in %s; finish or abort it first", unfinished, target.dir);
    target_name = git_branch(target) ?: "HEAD";
    if (!(target_head = git_resolve(target, "HEAD")))
        die(ERR_REFUSED, "branch %s has no commits to merge into", target_name);
}

static const char *merge_commits(const char *ours, const char *theirs)
{
    struct outcome merged =
        run(target, "git", "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs);
    if (merged.status == 129)
        die(ERR_CONFIG, "merge needs git 2.38 or later");
    GPtrArray *fields = output_split(merged.status == 1 && merged.length ? merged : must(merged), '\0');
    const char *files = g_ptr_array_steal_index(fields, 0);
    if (merged.status)
        die(ERR_CONFLICT,
            "%s conflicts with %s in:%s\nnothing was changed; the agent can resolve it if you send it "
            "\"Merge %s into your branch\"",
            tree.name, target_name, list_show(fields, ""),
            same(target_name, "HEAD") ? target_head : target_name);
    return files;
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
    return git_commit(target, FOR_HISTORY, git(scratch, "write-tree"), LIST(target_head),
                      format("Changes that %s started from", tree.name));
}

static const char *index_before;

static void undo_adoption(void)
{
    git(target, "update-ref", "-m", "subagentd: merge undone", "HEAD", target_head);
    git(target, "read-tree", "--reset", "-i", index_before);
}

static void adopt(GPtrArray *paths, const char *commit)
{
    index_before = git(scratch_index(target), "write-tree");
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

static const char *squash_message(const struct survey *survey)
{
    const char *subjects = git(target, "log", "--reverse", "--no-merges", "--no-show-signature",
                               "--format=* %s", survey->head, "--not", survey->since, target_head, "--");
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
    EACH (path, git_changed(tree.here, survey->head, staged)) {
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
    struct survey survey = survey_take();
    if (survey.unfinished || (tree.presence == TREE_PRESENT && !survey.snapshot.staged))
        die(ERR_REFUSED, "a %s is in progress in %s; have the agent finish or abort it first",
            survey.unfinished ?: "merge", tree.path);
    open_target();
    json_set_str(reply, "into", target_name);
    const char *work = survey.head;
    if (!same(survey.files, git_tree_of(target, work)))
        work = git_commit(target, FOR_HISTORY, survey.files, LIST(work), tree_field("title"));

    /* A private base is in no history of the user's, and must not get there: only what follows it is merged.
     */
    bool is_private = json_flag(json_get(request, "tree"), "private_base") &&
                      !git_is_ancestor(target, tree.base, target_head);
    bool squash = is_private || json_flag(request, "squash");
    GPtrArray *adopted = is_private ? adopted_paths(&survey) : list_new();
    const char *ours = adopted->len ? commit_adopted(adopted) : target_head, *result;
    if (same(work, tree.base) || git_is_ancestor(target, work, ours)) {
        result = ours;
    } else if (!squash && git_is_ancestor(target, ours, work)) {
        result = work;
    } else {
        const char *our_files = git_tree_of(target, ours);
        /* If the agent has merged the user's branch since, git finds that as a second merge base. */
        const char *side =
            is_private ? git_commit(target, FOR_US, our_files, LIST(tree.base, ours), "Ours") : ours;
        const char *files = merge_commits(side, work);
        if (!squash)
            result = git_commit(target, FOR_HISTORY, files, LIST(ours, work),
                                format("Merge branch '%s'", tree.branch));
        else
            result = same(files, our_files)
                         ? ours
                         : git_commit(target, FOR_HISTORY, files, LIST(ours), squash_message(&survey));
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
    if (!same(work, tree.base))
        tree_set_base(work, !git_is_ancestor(target, work, result));
    settle_tree(&survey, work);
    unlock(tree.repo.dir);
    survey_take();
}
