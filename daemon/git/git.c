#include "daemon/git/git.h"

#include "common/env.h"
#include "common/file.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct place fed(struct place place, GPtrArray *list, char terminator)
{
    place.input = list_join(list, terminator);
    return place;
}

/*
 * Memory files, not pipes: no amount of input or output can block, and nor can a hook's background process.
 */
static int memory_file(const GString *content)
{
    int fd = memfd_create("git", MFD_CLOEXEC);
    if (fd < 0 || (content && !fd_write(fd, content->str, content->len)) || lseek(fd, 0, SEEK_SET) < 0)
        die_errno("make", "a memory file");
    return fd;
}

static char *read_back(int fd, size_t *length)
{
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    char *text = keep(g_malloc0(size + 1));
    if (pread(fd, text, size, 0) != (ssize_t)size)
        die_errno("read", "a command's output");
    if (size && text[size - 1] == '\n')
        text[--size] = '\0';
    if (length)
        *length = size;
    return text;
}

struct outcome run_words(struct place place, const char *const *words, size_t count)
{
    const char **argv = list_begin(list_of_words(words, count));
    g_auto(GStrv) env = g_get_environ();
    if (same(argv[0], "git"))
        env = env_apply(env, (char *[]){"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", NULL});
    if (place.is_git_dir)
        env = g_environ_setenv(env, "GIT_DIR", place.dir, TRUE);
    if (place.index)
        env = g_environ_setenv(env, "GIT_INDEX_FILE", place.index, TRUE);
    g_autoptr(GError) error = NULL;
    const char *program = keep(env_find_program(env, "/", argv[0], &error));
    if (!program)
        die(ERR_CONFIG, "%s", error->message);

    auto_fd int in = memory_file(place.input);
    auto_fd int out = memory_file(NULL);
    auto_fd int err = memory_file(NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, place.dir);
    posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, place.shown ? STDERR_FILENO : out, STDOUT_FILENO);
    if (!place.shown)
        posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
    pid_t pid;
    int status = 0;
    errno = posix_spawn(&pid, program, &actions, NULL, (char **)argv, env);
    posix_spawn_file_actions_destroy(&actions);
    if (errno || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        die_errno(format("run %s in", argv[0]), place.dir);

    const char **verb = argv + 1;
    while (same(*verb, "-c"))
        verb += 2;
    struct outcome outcome = {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                              .command = format("%s %s in %s", argv[0], *verb, place.dir)};
    outcome.out = read_back(out, &outcome.length);
    outcome.err = read_back(err, NULL);
    return outcome;
}

struct outcome must(struct outcome outcome)
{
    if (outcome.status)
        die(ERR_FAILED, "%s failed: %.4000s", outcome.command,
            *outcome.err ? outcome.err : format("exit status %d", outcome.status));
    return outcome;
}

char *output_or_null(struct outcome outcome)
{
    return outcome.status ? NULL : outcome.out;
}

GPtrArray *output_split(struct outcome outcome, char separator)
{
    return list_split(outcome.out, outcome.length, separator);
}

const char *git_resolve(struct place place, const char *name)
{
    return git_try(place, "rev-parse", "-q", "--verify", "--end-of-options", format("%s^{commit}", name));
}

const char *git_tree_of(struct place place, const char *commit)
{
    return git(place, "rev-parse", format("%s^{tree}", commit));
}

const char *git_branch(struct place place)
{
    const char *ref = git_try(place, "symbolic-ref", "-q", "HEAD");
    return ref && g_str_has_prefix(ref, "refs/heads/") ? ref + strlen("refs/heads/") : NULL;
}

bool git_is_ancestor(struct place place, const char *older, const char *newer)
{
    return same(older, newer) || git_try(place, "merge-base", "--is-ancestor", older, newer);
}

const char *git_path(struct place place, const char *name)
{
    return git(place, "rev-parse", "--path-format=absolute", "--git-path", name);
}

const char *git_unfinished(const char *git_dir)
{
    static const char *const signs[][2] = {
        {"rebase-merge", "rebase"},          {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
        {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},  {"BISECT_LOG", "bisect"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (file_exists(format("%s/%s", git_dir, signs[i][0])))
            return signs[i][1];
    return NULL;
}

GPtrArray *git_changed(struct place place, const char *from, const char *to)
{
    if (same(from, to))
        return list_new();
    return git_list(place, "diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none", from, to);
}

bool git_has_identity(struct place place)
{
    return git_try(place, "var", "GIT_AUTHOR_IDENT") && git_try(place, "var", "GIT_COMMITTER_IDENT");
}

const char *git_commit(struct place place, enum audience audience, const char *tree, GPtrArray *parents,
                       const char *message)
{
    /* Saving work must not depend on the user having told git their name. */
    GPtrArray *words = audience == FOR_US && !git_has_identity(place)
                           ? LIST("env", "GIT_AUTHOR_NAME=subagentd", "GIT_AUTHOR_EMAIL=subagentd@localhost",
                                  "GIT_COMMITTER_NAME=subagentd", "GIT_COMMITTER_EMAIL=subagentd@localhost")
                           : list_new();
    g_ptr_array_extend(words, LIST("git", "commit-tree", tree), NULL, NULL);
    if (audience == FOR_HISTORY && same(git_try(place, "config", "--type=bool", "commit.gpgSign"), "true"))
        list_add(words, "-S");
    EACH (parent, parents) {
        list_add(words, "-p");
        list_add(words, parent);
    }
    return must(run_words(fed(place, LIST(message), '\n'), list_begin(words), words->len)).out;
}

const char *git_common_dir(struct place place)
{
    return git(place, "rev-parse", "--path-format=absolute", "--git-common-dir");
}

void git_require_branch_name(struct place place, const char *name)
{
    if (!same(git_try(place, "check-ref-format", "--branch", name), name))
        die(ERR_USAGE, "\"%s\" is not a valid branch name", name);
}
