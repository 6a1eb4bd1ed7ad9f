/* Runs git. In the argument lists of these macros, a NULL is left out. */
#pragma once

#include "daemon/git/helper.h"
#include "daemon/git/list.h"

/* Where and how a command runs. */
struct place {
    const char *dir;
    bool is_git_dir;      /* rather than a checkout */
    const char *index;    /* in place of the real one */
    const GString *input; /* else nothing */
    bool shown;           /* its output goes to our standard error */
};

#define AT(directory) ((struct place){.dir = (directory)})
#define AT_GIT_DIR(directory) ((struct place){.dir = (directory), .is_git_dir = true})
/* The same place, with a list on standard input. */
struct place fed(struct place place, GPtrArray *list, char terminator);

struct outcome {
    int status;
    char *out, *err; /* without the last newline */
    size_t length;
    const char *command;
};

struct outcome run_words(struct place place, const char *const *words, size_t count);
#define run(place, ...) run_words(place, WORDS(__VA_ARGS__))

/* Dies with the command's own message unless it succeeded. */
struct outcome must(struct outcome outcome);
char *output_or_null(struct outcome outcome);
GPtrArray *output_split(struct outcome outcome, char separator);

/* The output. On failure git_try gives NULL, and the others die. git_list is for commands with -z. */
#define git(place, ...) output_or_null(must(run(place, "git", __VA_ARGS__)))
#define git_try(place, ...) output_or_null(run(place, "git", __VA_ARGS__))
#define git_list(place, ...) output_split(must(run(place, "git", __VA_ARGS__)), '\0')
#define git_lines(place, ...) output_split(must(run(place, "git", __VA_ARGS__)), '\n')

/* The commit that `name` stands for, or NULL. */
const char *git_resolve(struct place place, const char *name);
const char *git_tree_of(struct place place, const char *commit);
/* The short name of the branch that is checked out, or NULL. */
const char *git_branch(struct place place);
bool git_is_ancestor(struct place place, const char *older, const char *newer);
/* The absolute path of a file such as "index" in the git directory. */
const char *git_path(struct place place, const char *name);
/* "rebase", "merge" and so on, if one is half done in the checkout that has this git directory; else NULL. */
const char *git_unfinished(const char *git_dir);
/* The paths that differ between two trees. */
GPtrArray *git_changed(struct place place, const char *from, const char *to);

const char *git_common_dir(struct place place);
/* Dies unless a branch may have this name. */
void git_require_branch_name(struct place place, const char *name);
bool git_has_identity(struct place place);
/* Makes a commit, running no hook. One for the user's history needs their identity, and is signed if theirs
 * are. */
enum audience {
    FOR_US,
    FOR_HISTORY
};
const char *git_commit(struct place place, enum audience audience, const char *tree, GPtrArray *parents,
                       const char *message);
