/* Checks a request for a worktree and settles its record. It changes no ref and no file. */
#include "common/paths.h"
#include "common/text.h"
#include "daemon/git/lock.h"
#include "daemon/git/operations.h"
#include "daemon/git/tree.h"

#include <string.h>

const char *client_checkout(void)
{
    const char *cwd = json_str(request, "cwd");
    /* Outside any repository, git need not even be installed. */
    for (const char *dir = cwd; !is_checkout(dir); dir = keep(g_path_get_dirname(dir)))
        if (same(dir, "/"))
            return NULL;
    /* Only its message tells no repository from one that git cannot use, which has to be reported. */
    struct outcome top = run(AT(cwd), "env", "LC_ALL=C", "git", "rev-parse", "--show-toplevel");
    top.command = format("git in %s", cwd);
    return top.status && strstr(top.err, "not a git repository (or any") ? NULL : must(top).out;
}

static void set(const char *key, const char *value)
{
    json_set_str(json_get(reply, "tree"), key, value);
}

/* The main checkout. A bare repository has none, and a submodule's cannot be told from its git directory. */
static const char *main_checkout(const char *top, const char *git_dir)
{
    return g_str_has_suffix(git_dir, "/.git") ? keep(g_path_get_dirname(git_dir)) : top;
}

/* Returns where an existing branch stands, here or on the one remote that has it. */
static const char *check_branch(struct place top, const char *git_dir, const char *branch)
{
    git_require_branch_name(top, branch);
    const char *ref = format("refs/heads/%s", branch), *tip = git_resolve(top, ref);
    bool has_start = json_str(request, "base") || json_flag(request, "dirty");
    if (!tip) {
        GPtrArray *remote =
            git_lines(top, "for-each-ref", "--format=%(objectname)", format("refs/remotes/*/%s", branch));
        return remote->len == 1 && !has_start ? remote->pdata[0] : NULL;
    }
    if (has_start)
        die(ERR_USAGE, "branch %s exists already, so --base and --dirty cannot apply to it", branch);
    lock(git_dir);
    const char *path = git(top, "for-each-ref", "--format=%(worktreepath)", ref);
    set("checked_out", *path ? path : NULL);
    unlock(git_dir);
    return tip;
}

static const char *with_uncommitted(struct place top, const char *head)
{
    struct snapshot snapshot = snapshot_take(top.dir);
    if (same(snapshot.files, git_tree_of(top, head)))
        return head;
    return git_commit(top, FOR_US, snapshot.files, LIST(head), "Uncommitted changes at spawn");
}

void op_left_out(void)
{
    struct place top = AT(json_str(request, "cwd"));
    guint count = git_list(top, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal",
                           "--ignore-submodules=dirty")
                      ->len;
    if (count)
        note("the worktree starts from HEAD and leaves out %s; --dirty includes %s",
             counted(count, "uncommitted file"), count == 1 ? "it" : "them");
}

static void choose_base(struct place top, const char *head, const char *tip)
{
    const char *wanted = json_str(request, "base");
    const char *base = wanted ? git_resolve(top, wanted) : tip ?: head;
    if (!base)
        die(ERR_USAGE, "--base: \"%s\" is not a commit in %s", wanted, top.dir);
    const char *start = base;
    if (json_flag(request, "dirty") && !same(base, head))
        die(ERR_USAGE, "--dirty adds the uncommitted files to HEAD, so it cannot go with --base %s", wanted);
    if (json_flag(request, "dirty"))
        start = with_uncommitted(top, head);
    else if (!wanted && !tip)
        json_set_bool(reply, "from_head", true);
    set("start", start);
    tree_set_base(start, !same(start, base));
}

static void choose_names(const char *repo, const char *branch)
{
    const char *id = json_str(request, "id");
    const char *slug = keep(text_slug(json_str(request, "title"), 40));
    const char *leaf = format("%s%s%.8s", slug, *slug ? "-" : "", id);
    const char *parent = format("%s/worktrees", path_state_dir());
    g_autoptr(GError) error = NULL;
    if (!path_make_private(parent, &error))
        die(ERR_FAILED, "%s", error->message);
    /* git and /proc give real paths, and ours have to compare equal to them. */
    parent = keep(realpath(parent, NULL));
    set("id", id);
    set("name", leaf);
    set("title", json_str(request, "title"));
    set("path", format("%s/%s", parent, leaf));
    set("branch", branch ?: format("subagent/%s", leaf));
    tree_update("lasting", json_object_new_boolean(branch != NULL));
    set("repo", repo);
}

void op_plan(void)
{
    const char *cwd = json_str(request, "cwd"), *branch = json_str(request, "branch");
    bool required = json_flag(request, "required");
    struct place top = AT(client_checkout());
    if (!top.dir && required)
        die(ERR_USAGE, "a worktree needs a git repository, and %s is not in one", cwd);
    if (!top.dir)
        return;
    const char *head = git_resolve(top, "HEAD");
    if (!head && !json_str(request, "base")) {
        if (required)
            die(ERR_USAGE, "%s has no commits yet, so a worktree has nothing to start from; commit first",
                top.dir);
        note("%s has no commits yet, so the agent works in place, without a worktree", top.dir);
        return;
    }
    const char *git_dir = git_common_dir(top);
    choose_base(top, head, branch ? check_branch(top, git_dir, branch) : NULL);
    choose_names(main_checkout(top.dir, git_dir), branch);
    set("git_dir", git_dir);
    set("source", top.dir);
    set("target", git_branch(top));
    const char *real = keep(realpath(cwd, NULL));
    if (!real || !g_str_has_prefix(real, top.dir))
        die(ERR_USAGE, "%s is outside its repository's checkout, %s", cwd, top.dir);
    json_set_str(reply, "subdir", format("./%s", real + strlen(top.dir)));
}
