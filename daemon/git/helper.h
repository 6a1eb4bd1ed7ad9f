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

/* "1 file", "2 files". */
const char *counted(size_t count, const char *noun);
bool same(const char *a, const char *b);
