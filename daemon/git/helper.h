/*
 * subagent-git does one operation on one worktree, as a sequence of git commands, and exits. Being a process
 * of its own, it may wait, and it finishes the sequence if the daemon dies. It reads a request from standard
 * input and writes a reply to standard output; daemon/worktree/worktree.h describes both. What set-up prints
 * goes to standard error.
 *
 * As in git itself, a failure ends the process, and memory is kept until then: callers free nothing.
 */
#pragma once

#include "common/json.h"

#include <stdnoreturn.h>
#include <sys/types.h>

extern json_object *request, *reply;

/* Replies with an error and exits. */
noreturn void die(enum error_code code, const char *format, ...) G_GNUC_PRINTF(2, 3);
noreturn void die_errno(const char *what, const char *path);
/* Has `die` call `undo` first, once. NULL for nothing. */
void on_death(void (*undo)(void));
/* Adds a line for the user to the reply's `note`. */
void note(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Takes a block from g_malloc, and returns it. */
void *keep(void *block);
#define format(...) ((char *)keep(g_strdup_printf(__VA_ARGS__)))

/* A list of strings, which it does not own. */
GPtrArray *list_new(void);
void list_add(GPtrArray *list, const char *item); /* NULL is left out */
GHashTable *list_to_set(GPtrArray *list);
/* The non-empty pieces of `text`, which is cut up in place. */
GPtrArray *list_split(char *text, size_t length, char separator);
GString *list_join(GPtrArray *list, char terminator);
/* For a message: the first few items, each on an indented line of its own after `label`. */
const char *list_show(GPtrArray *list, const char *label);

#define EACH(item, list) \
    for (const char *item, **item##_at = list_begin(list); (item = *item##_at); item##_at++)
const char **list_begin(GPtrArray *list);

/* "1 file", "2 files". */
const char *counted(size_t count, const char *noun);
bool same(const char *a, const char *b);

/* Waits for a lock that all helpers share. It is not inherited, and ends with the process at the latest. */
void lock(const char *name);
void unlock(const char *name);
/* The helper that holds the lock, or 0. */
pid_t lock_holder(const char *name);
