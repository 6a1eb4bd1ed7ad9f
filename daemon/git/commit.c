#include "daemon/git/commit.h"

#include "common/file.h"
#include "common/limits.h"
#include "daemon/git/tree.h"

#include <string.h>
#include <unistd.h>

static void require_identity(struct place place)
{
    if (!git_has_identity(place))
        die(ERR_CONFIG, "git does not know who you are, so nothing was merged; set user.name and user.email "
                        "with git config");
}

static struct outcome run_hook(struct place place, const char *name, const char *argument)
{
    if (json_flag(request, "no_verify"))
        return (struct outcome){0};
    return run(place, "git", "hook", "run", "--ignore-missing", name, "--", argument);
}

/* A hook's verdict comes last. */
static const char *end_of(const char *text)
{
    size_t length = strlen(text);
    return text + length - MIN(length, 4000);
}

static const char *check_message(struct place place, const char *message)
{
    const char *path = tree_note("message");
    tree_write_note("message", list_join(LIST(message), '\n'));
    struct outcome hook = run_hook(place, "commit-msg", path);
    char *checked = keep(file_read(path, MIB, NULL, NULL));
    unlink(path);
    if (hook.status || !checked)
        die(ERR_REFUSED,
            "the commit-msg hook refused \"%.*s\":\n%s\nnothing was merged; give another with --message, or "
            "use --no-verify",
            (int)strcspn(message, "\n"), message, end_of(hook.err ?: ""));
    return g_strchomp(checked);
}

const char *commit_checked(struct place place, const char *files, GPtrArray *parents, const char *message)
{
    require_identity(place);
    return git_commit(place, FOR_HISTORY, files, parents, check_message(place, message));
}

const char *commit_snapshot(const struct snapshot *snapshot, const char *parent, const char *message)
{
    struct place place = snapshot->place;
    require_identity(place);
    struct outcome hook = run_hook(place, "pre-commit", NULL);
    if (hook.status)
        die(ERR_REFUSED,
            "the pre-commit hook refused the uncommitted files of %s:\n%s\nnothing was merged; have the "
            "agent mend them, or use --no-verify",
            tree.name, end_of(hook.err));
    return git_commit(place, FOR_HISTORY, git(place, "write-tree"), LIST(parent),
                      check_message(place, message));
}
