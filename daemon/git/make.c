/* Makes a tree, or makes it again: checkout, submodules, copied files and set-up. It ends whole or not at
 * all. */
#include "common/file.h"
#include "daemon/git/lock.h"
#include "daemon/git/operations.h"
#include "daemon/git/tree.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A checkout on all cores ("0") is quicker, but takes more work in all, so on a busy machine it is slower. */
static const char *default_workers(void)
{
    double load = 0;
    getloadavg(&load, 1);
    return load > 2.0 * g_get_num_processors() ? "1" : "0";
}

static void add_worktree(bool has_branch)
{
    tree_write_note("making", keep(g_string_new(NULL)));
    on_death(tree_unmake);
    /* Only this part needs the repository's lock, so the long one runs for many trees at once. */
    lock(tree.repo.dir);
    if (!has_branch) {
        git(tree.repo, "update-ref", "-m", "subagentd: new worktree", tree.ref, tree.base, "");
        /* Only now is the branch known to be ours to undo. */
        tree_write_note("making", keep(g_string_new(tree.base)));
    }
    /* The new tree takes its sparse patterns from the checkout that this runs in. */
    git(is_checkout(tree_field("source")) ? AT(tree_field("source")) : tree.repo, "worktree", "add",
        "--quiet", "--no-checkout", tree.path, tree.branch);
    unlock(tree.repo.dir);
    const char *workers = git_try(tree.here, "config", "checkout.workers") ?: default_workers();
    git(tree.here, "-c", format("checkout.workers=%s", workers), "read-tree", "--reset", "-u",
        "--no-recurse-submodules", "HEAD");
}

/*
 * Clones those that the user has checked out, from the user's copies, so that no network or login is needed.
 */
static void add_submodules(const char *dir, const char *source)
{
    if (!file_exists(format("%s/.gitmodules", dir)))
        return;
    struct outcome paths =
        run(AT(dir), "git", "config", "-z", "-f", ".gitmodules", "--get-regexp", "^submodule\\..*\\.path$");
    EACH (entry, output_split(paths, '\0')) {
        const char *newline = strchr(entry, '\n');
        if (!newline)
            continue;
        const char *path = newline + 1, *theirs = format("%s/%s", source, path);
        const char *section = keep(g_strndup(entry, (size_t)(newline - entry) - strlen(".path")));
        if (!is_checkout(theirs) ||
            !g_str_has_prefix(git_try(AT(dir), "ls-files", "--stage", "--", path) ?: "", "160000"))
            continue;
        git(AT(dir), "-c", "protocol.file.allow=always", "-c", format("%s.url=%s", section, theirs), "-c",
            format("%s.active=true", section), "submodule", "update", "--checkout", "--", path);
        add_submodules(format("%s/%s", dir, path), theirs);
    }
}

static void run_checkout_hook(const char *commit)
{
    const char *nothing = keep(g_strnfill(strlen(commit), '0'));
    struct outcome hook =
        run(tree.here, "git", "hook", "run", "--ignore-missing", "post-checkout", "--", nothing, commit, "1");
    if (hook.status)
        die(ERR_FAILED, "the post-checkout hook of %s failed with status %d: %.4000s", tree_field("repo"),
            hook.status, hook.err);
}

/* Neither over a tracked file, nor through a tracked link, which could lead anywhere. */
static bool is_free(const char *path)
{
    if (file_exists(format("%s/%s", tree.path, path)))
        return false;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        if (g_file_test(format("%s/%.*s", tree.path, (int)(slash - path), path), G_FILE_TEST_IS_SYMLINK))
            return false;
    return true;
}

static void copy_files(struct place source)
{
    GPtrArray *wanted = list_new(), *files = list_new();
    JSON_EACH (pattern, json_get(request, "copy"))
        g_ptr_array_extend(
            wanted, git_list(source, "ls-files", "-z", "--others", "--", json_object_get_string(pattern)),
            NULL, NULL);
    if (file_exists(format("%s/.worktreeinclude", source.dir))) {
        GPtrArray *named =
            git_list(source, "ls-files", "-z", "--others", "--ignored", "--exclude-from=.worktreeinclude");
        struct outcome ignored = run(fed(source, named, '\0'), "git", "check-ignore", "-z", "--stdin");
        g_ptr_array_extend(wanted, output_split(ignored.status == 1 ? ignored : must(ignored), '\0'), NULL,
                           NULL);
    }
    GHashTable *pending = list_to_set(wanted);
    EACH (path, wanted)
        if (g_hash_table_remove(pending, path) && is_free(path))
            list_add(files, path);
    if (files->len)
        must(run(fed(source, files, '\0'), "xargs", "-0", "cp", "-a", "--reflink=auto", "--parents", "-t",
                 tree.path, "--"));
}

static void run_setup(const char *command)
{
    g_printerr("$ %s\n", command);
    g_setenv("SUBAGENT_REPO", tree_field("repo"), TRUE);
    int status = run(((struct place){.dir = tree.path, .shown = true}), "/bin/sh", "-c", command).status;
    if (status)
        die(ERR_FAILED, "the setup command `%s` failed with status %d; its output is in the log", command,
            status);
}

/* Looking for them takes two walks over the whole tree. */
static bool may_have_untracked_files(const char *source)
{
    return json_str(request, "setup") || json_count(json_get(request, "copy")) ||
           file_exists(format("%s/.worktreeinclude", source)) ||
           file_exists(format("%s/.gitmodules", tree.path)) ||
           file_exists(git_path(tree.here, "hooks/post-checkout"));
}

static void make_tree(void)
{
    if (tree.admin) {
        struct survey survey = survey_take();
        /* It was deleted by hand, and git's record of it may be all that holds some commits. */
        if (survey.strays->len)
            rescue(&survey);
        tree_delete();
    }
    const char *tip = git_resolve(tree.repo, tree.ref);
    if (!tip)
        tree_check_base();
    add_worktree(tip != NULL);
    const char *source = is_checkout(tree_field("source")) ? tree_field("source") : tree_field("repo");
    add_submodules(tree.path, source);
    run_checkout_hook(tip ?: tree.base);
    if (is_checkout(source))
        copy_files(AT(source));
    if (json_str(request, "setup"))
        run_setup(json_str(request, "setup"));
    if (may_have_untracked_files(source))
        baseline_save();
    if (unlink(tree_note("making")) < 0)
        die_errno("remove", tree_note("making"));
    on_death(NULL);
    tree_locate();
}

void op_make(void)
{
    tree_require_sound();
    if (tree.presence == TREE_ABSENT)
        make_tree();
    /* The directory that was asked for may hold nothing that git tracks. */
    const char *dir = json_str(request, "dir");
    if (g_mkdir_with_parents(dir, 0777) < 0)
        die_errno("make", dir);
}
