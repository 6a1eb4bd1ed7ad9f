#include "daemon/git/survey.h"

#include "common/file.h"
#include "common/limits.h"
#include "daemon/git/tree.h"

#include <string.h>

static GPtrArray *uncommitted_paths(const struct snapshot *snapshot)
{
    struct place place = snapshot->place;
    GPtrArray *paths = git_changed(place, snapshot->committed, snapshot->files);
    GHashTable *seen = list_to_set(paths);
    if (snapshot->staged && !same(snapshot->staged, snapshot->files))
        EACH (path, git_changed(place, snapshot->committed, snapshot->staged))
            if (!g_hash_table_contains(seen, path))
                list_add(paths, path);
    return paths;
}

bool nested_has_work(const char *dir)
{
    if (!is_checkout(dir) || new_nested_commits(dir)->len)
        return true;
    struct snapshot snapshot = snapshot_take(dir);
    EACH (path, snapshot.nested)
        if (nested_has_work(format("%s/%s", dir, path)))
            return true;
    return uncommitted_paths(&snapshot)->len > 0;
}

static void add_ignored(GPtrArray *all, const char *prefix, GPtrArray *nested)
{
    const char *dir = format("%s/%s", tree.path, prefix);
    EACH (path, new_ignored_files(keep(g_canonicalize_filename(dir, NULL)), nested))
        list_add(all, format("%s%s", prefix, path));
    EACH (path, nested) {
        const char *inner = format("%s%s", dir, path);
        if (is_checkout(inner))
            add_ignored(all, format("%s%s/", prefix, path), snapshot_take(inner).nested);
    }
}

GPtrArray *survey_ignored(const struct survey *survey)
{
    GPtrArray *all = list_new();
    if (tree.presence == TREE_PRESENT)
        add_ignored(all, "", survey->snapshot.nested);
    return all;
}

bool is_held_elsewhere(const char *commit)
{
    return !*git(tree.repo, "rev-list", "-1", commit, "--not", format("--exclude=%s", tree.branch),
                 "--branches", "--tags", "--remotes", "--glob=refs/subagent/rescue", "--");
}

/* A detached HEAD, those that were left behind, and refs that end with the tree. */
static GPtrArray *find_strays(const char *tip)
{
    static const char left[] = "checkout: moving from ";
    GPtrArray *candidates = LIST("HEAD"), *strays = list_new();
    struct place admin = AT_GIT_DIR(tree.admin);
    EACH (line,
          output_split(run(admin, "git", "log", "--walk-reflogs", "--format=%gs", "HEAD", "--"), '\n')) {
        const char *from = g_str_has_prefix(line, left) ? line + strlen(left) : "";
        if (strspn(from, "0123456789abcdef") == strlen(tree.base))
            list_add(candidates, keep(g_strndup(from, strlen(tree.base))));
    }
    /* Given a name with a slash, git would look in the common directory. */
    EACH (name, LIST("MERGE_AUTOSTASH", "rebase-merge/autostash", "rebase-apply/autostash")) {
        char *stash = keep(file_read(format("%s/%s", tree.admin, name), MIB, NULL, NULL));
        if (stash && *g_strchomp(stash))
            list_add(candidates, stash);
    }
    EACH (commit, git_lines(fed(admin, candidates, '\n'), "rev-list", "--no-walk=unsorted",
                            "--ignore-missing", "--stdin", "--glob=refs/worktree", "--"))
        if (!(tip && git_is_ancestor(admin, commit, tip)) && !same(commit, tree.start) &&
            !is_held_elsewhere(commit))
            list_add(strays, commit);
    return strays;
}

/* Another agent's branch is no place for work to have arrived: it may be discarded next. */
static GPtrArray *unmerged_commits(const struct survey *survey)
{
    if (same(survey->head, tree.base) && same(survey->tip ?: tree.base, tree.base) && !survey->strays->len)
        return list_new();
    const char *current = tree.presence == TREE_PRESENT ? git_branch(tree.here) : NULL;
    GPtrArray *revisions = LIST(survey->head, survey->tip, format("^%s", tree.base));
    g_ptr_array_extend(revisions, survey->strays, NULL, NULL);
    return git_lines(fed(tree.repo, revisions, '\n'), "rev-list", "--oneline", "--ignore-missing", "--stdin",
                     "--not", "--exclude=subagent/*", format("--exclude=%s", tree.branch),
                     current ? format("--exclude=%s", current) : NULL, "--branches", "--");
}

/* What the agent has taken from the user's branch, or the user from the agent's, is no longer a change. */
static const char *find_since(const char *head)
{
    const char *target = tree_field("target");
    if (same(head, tree.base) || !target || same(target, tree.branch))
        return tree.base;
    const char *shared = git_try(tree.repo, "merge-base", head, format("refs/heads/%s", target));
    bool rebased =
        !json_flag(json_get(request, "tree"), "private_base") && !git_is_ancestor(tree.repo, tree.base, head);
    return shared && (rebased || git_is_ancestor(tree.repo, tree.base, shared)) ? shared : tree.base;
}

static const char *describe_changes(const struct survey *survey)
{
    if (!survey->commits->len && !survey->uncommitted->len && !survey->nested->len)
        return NULL;
    GPtrArray *lines =
        git_lines(tree.repo, "diff-tree", "-r", "-M", "--numstat", survey->since, survey->files);
    uint64_t added = 0, removed = 0;
    EACH (line, lines) {
        added += g_ascii_strtoull(line, NULL, 10);
        removed += g_ascii_strtoull(strchr(line, '\t') + 1, NULL, 10);
    }
    if (lines->len)
        return format("%s +%" PRIu64 " -%" PRIu64, counted(lines->len, "file"), added, removed);
    if (survey->commits->len)
        return counted(survey->commits->len, "commit");
    return survey->nested->len ? counted(survey->nested->len, "submodule")
                               : counted(survey->uncommitted->len, "file");
}

struct survey survey_take(void)
{
    tree_require_sound();
    struct survey survey = {
        .tip = git_resolve(tree.repo, tree.ref), .uncommitted = list_new(), .nested = list_new()};
    if (!same(survey.tip, tree.base))
        tree_check_base();
    survey.strays = tree.admin ? find_strays(survey.tip) : list_new();
    if (tree.presence == TREE_PRESENT) {
        baseline_load();
        survey.snapshot = snapshot_take(tree.path);
        survey.unfinished = git_unfinished(tree.admin);
        survey.uncommitted = uncommitted_paths(&survey.snapshot);
        EACH (path, survey.snapshot.nested)
            if (nested_has_work(format("%s/%s", tree.path, path)))
                list_add(survey.nested, path);
    }
    survey.head = survey.snapshot.head ?: survey.tip ?: tree.base;
    survey.files = survey.snapshot.files ?: git_tree_of(tree.repo, survey.head);
    survey.since = find_since(survey.head);
    survey.commits = unmerged_commits(&survey);
    const char *changes = describe_changes(&survey);
    tree_update("changes", changes ? json_object_new_string(changes) : NULL);
    return survey;
}
