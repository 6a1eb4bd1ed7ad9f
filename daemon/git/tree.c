#include "daemon/git/tree.h"

#include "common/file.h"
#include "common/limits.h"
#include "common/paths.h"
#include "daemon/git/lock.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

struct tree tree;

const char *tree_field(const char *key)
{
    return json_str(json_get(request, "tree"), key);
}

void tree_update(const char *key, json_object *value)
{
    json_set(json_get(reply, "tree"), key, value);
}

void tree_set_base(const char *commit, bool is_private)
{
    tree.base = commit;
    tree_update("base", json_object_new_string(commit));
    tree_update("private_base", json_object_new_boolean(is_private));
}

void tree_check_base(void)
{
    if (!git_resolve(tree.repo, tree.base))
        tree_set_base(git(tree.repo, "rev-parse", "--verify", "HEAD"), false);
}

const char *tree_note(const char *kind)
{
    return format("%s/worktree-notes/%s.%s", path_state_dir(), tree.id, kind);
}

void tree_write_note(const char *kind, const GString *content)
{
    g_autoptr(GError) error = NULL;
    if (!file_write(tree_note(kind), content->str, (gssize)content->len, &error))
        die(ERR_FAILED, "%s", error->message);
}

static const char *find_admin(void)
{
    const char *parent = format("%s/worktrees", tree.repo.dir);
    g_autoptr(GDir) dir = g_dir_open(parent, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        const char *admin = format("%s/%s", parent, name);
        char *link = keep(file_read(format("%s/gitdir", admin), MIB, NULL, NULL));
        if (link &&
            same(keep(g_canonicalize_filename(g_strchomp(link), admin)), format("%s/.git", tree.path)))
            return admin;
    }
    return NULL;
}

void tree_locate(void)
{
    tree.admin = find_admin();
    if (tree.admin && g_file_test(format("%s/.git", tree.path), G_FILE_TEST_IS_REGULAR))
        tree.presence = TREE_PRESENT;
    else
        tree.presence = file_exists(tree.path) && rmdir(tree.path) < 0 ? TREE_FOREIGN : TREE_ABSENT;
    tree_update("present", json_object_new_boolean(tree.presence != TREE_ABSENT));
}

void tree_require_sound(void)
{
    if (!file_exists(tree.repo.dir))
        die(ERR_REFUSED, "the repository of %s is no longer at %s", tree.name, tree_field("repo"));
    if (tree.presence == TREE_FOREIGN)
        die(ERR_REFUSED, "%s is no longer a worktree of %s; try `git worktree repair` there, or move it away",
            tree.path, tree_field("repo"));
}

static void empty_trash(void)
{
    const char *trash = tree_note("trash");
    if (!file_exists(trash) || run(AT("/"), "rm", "-rf", "--one-file-system", trash).status == 0)
        return;
    /* Some package managers make their directories read-only. */
    run(AT("/"), "find", trash, "-xdev", "-type", "d", "-exec", "chmod", "u+rwx", "{}", ";");
    must(run(AT("/"), "rm", "-rf", "--one-file-system", trash));
}

void tree_delete(void)
{
    if (rename(tree.path, tree_note("trash")) < 0 && errno != ENOENT)
        die_errno("remove", tree.path);
    tree_locate();
    if (tree.admin) {
        lock(tree.repo.dir);
        git(tree.repo, "worktree", "remove", "--force", "--force", tree.path);
        unlock(tree.repo.dir);
        tree.admin = NULL;
    }
    unlink(tree_note("baseline"));
    empty_trash();
}

void tree_unmake(void)
{
    const char *new_branch_at = keep(file_read(tree_note("making"), MIB, NULL, NULL));
    tree_delete();
    if (new_branch_at && *new_branch_at && file_exists(tree.repo.dir)) {
        lock(tree.repo.dir);
        git_try(tree.repo, "update-ref", "-d", tree.ref, new_branch_at);
        unlock(tree.repo.dir);
    }
    unlink(tree_note("making"));
}

void tree_open(bool to_remove)
{
    tree = (struct tree){
        .id = tree_field("id"),
        .name = tree_field("name"),
        .path = tree_field("path"),
        .branch = tree_field("branch"),
        .base = tree_field("base"),
        .start = tree_field("start"),
        .ref = format("refs/heads/%s", tree_field("branch")),
        .lasting = json_flag(json_get(request, "tree"), "lasting"),
        .repo = AT_GIT_DIR(tree_field("git_dir")),
        .here = AT(tree_field("path")),
    };
    /* A set-up that an earlier daemon started may never end, and nobody is waiting for it any more. */
    pid_t maker = to_remove && file_exists(tree_note("making")) ? lock_holder(tree.id) : 0;
    if (maker > 1)
        kill(-maker, SIGTERM);
    lock(tree.id);
    empty_trash();
    if (file_exists(tree_note("making")))
        tree_unmake();
    tree_locate();
}
