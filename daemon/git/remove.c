/* Decides whether a tree and its branch may go. Every route to their removal comes through here. */
#include "common/file.h"
#include "common/limits.h"
#include "daemon/git/lock.h"
#include "daemon/git/operations.h"
#include "daemon/git/tree.h"

/* Why the tree has to stay whatever it holds, or NULL. */
static const char *find_user(void)
{
    if (tree.admin && file_exists(format("%s/locked", tree.admin)))
        return "it is locked (see: git worktree unlock)";
    g_autoptr(GDir) processes = tree.presence == TREE_PRESENT ? g_dir_open("/proc", 0, NULL) : NULL;
    const char *inside = format("%s/", tree.path);
    for (const char *pid; processes && (pid = g_dir_read_name(processes));) {
        const char *cwd =
            g_ascii_isdigit(*pid) ? keep(g_file_read_link(format("/proc/%s/cwd", pid), NULL)) : NULL;
        if (!cwd || !g_str_has_prefix(format("%s/", cwd), inside))
            continue;
        char *name = keep(file_read(format("/proc/%s/comm", pid), MIB, NULL, NULL));
        if (name)
            return format("process %s (%s) is working in it", pid, g_strchomp(name));
    }
    return NULL;
}

/* What only the directory holds, as lines of a message. */
static const char *list_files(const struct survey *survey, GPtrArray *ignored)
{
    return format("%s%s%s%s", list_show(survey->uncommitted, "uncommitted: "),
                  list_show(survey->nested, "nested repository: "), list_show(ignored, "ignored: "),
                  survey->unfinished ? format("\n  a %s in progress", survey->unfinished) : "");
}

static void delete_branch(const struct survey *survey)
{
    if (!survey->tip || tree.lasting)
        return;
    /* Squashed commits are merged, but in no history. */
    if (!same(survey->tip, tree.start) && !is_held_elsewhere(survey->tip))
        rescue(survey);
    lock(tree.repo.dir);
    /* git refuses if the user has checked it out. */
    if (!same(git_resolve(tree.repo, tree.ref), survey->tip) ||
        !git_try(tree.repo, "branch", "-D", tree.branch))
        note("branch %s is in use, and stays", tree.branch);
    unlock(tree.repo.dir);
}

void op_tidy(void)
{
    struct survey survey = survey_take();
    if (tree.lasting)
        return;
    const char *held = format("%s%s", list_files(&survey, survey_ignored(&survey)),
                              list_show(survey.strays, "commit off its branch: "));
    bool wandered = survey.commits->len && !same(survey.head, survey.tip);
    const char *reason = *held      ? format("it holds:%s", held)
                         : wandered ? "it has left its branch"
                                    : find_user();
    if (reason) {
        note("the worktree %s stays, since %s", tree.path, reason);
        return;
    }
    tree_delete();
    if (!survey.commits->len)
        delete_branch(&survey);
}

/* No rescue could save what is in there. */
static void refuse_unreadable(void)
{
    GPtrArray *paths = tree.presence == TREE_PRESENT ? unreadable_directories(tree.path) : list_new();
    if (paths->len)
        die(ERR_REFUSED,
            "cannot save the work in %s, since these directories cannot be read:%s\nmake them readable "
            "(chmod u+rx), or delete them",
            tree.path, list_show(paths, ""));
}

static void refuse_loss(const struct survey *survey)
{
    const char *held = tree.lasting ? format("%s%s", list_show(survey->strays, "commit off its branch: "),
                                             list_files(survey, list_new()))
                                    : format("%s%s", list_show(survey->commits, "commit: "),
                                             list_files(survey, survey_ignored(survey)));
    if (!*held)
        return;
    refuse_unreadable();
    die(ERR_REFUSED,
        "%s has work that is not merged:%s\nmerge it, or use rm --force, which saves all but ignored files "
        "under a rescue ref",
        tree.name, held);
}

/* With no repository there is nothing to ask git about, and nowhere to save anything. */
static bool is_beyond_reach(void)
{
    bool sound = file_exists(tree.repo.dir) && tree.presence != TREE_FOREIGN;
    return !sound && (tree.presence == TREE_ABSENT || json_flag(request, "force"));
}

void op_check(void)
{
    if (is_beyond_reach())
        return;
    struct survey survey = survey_take();
    refuse_loss(&survey);
}

void op_remove(void)
{
    if (is_beyond_reach()) {
        if (tree.presence != TREE_ABSENT)
            note("%s is no longer a worktree of %s, and is left as it is", tree.path, tree_field("repo"));
        tree_update("present", json_object_new_boolean(false));
        tree_update("changes", NULL);
        return;
    }
    bool force = json_flag(request, "force"), stays = tree.lasting && !force && tree.presence == TREE_PRESENT;
    const char *user = stays ? NULL : find_user();
    struct survey survey = survey_take();
    if (force)
        refuse_unreadable();
    else
        refuse_loss(&survey);
    if (user)
        die(ERR_REFUSED, "cannot remove the worktree %s, since %s", tree.path, user);
    if (stays) {
        note("branch %s and its worktree %s stay", tree.branch, tree.path);
        return;
    }
    if (survey.uncommitted->len || survey.nested->len || survey.strays->len ||
        (survey.commits->len && !tree.lasting))
        rescue(&survey);
    tree_delete();
    delete_branch(&survey);
    if (force || !tree.lasting)
        tree_update("changes", NULL);
}
