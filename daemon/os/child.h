/* Child processes, watched by pidfd so that the loop never waits for one. Each leads a session of its own. */
#pragma once

#include "common/error.h"

struct child;

struct command {
    const char *const *argv; /* argv[0] is looked up in the PATH of `env` */
    char *const *env;        /* NULL for the daemon's own, less its markers */
    const char *cwd;         /* NULL for "/" */
    int in, out, err;        /* descriptors to give it; 0 means /dev/null, or a capture under child_run */
    bool dies_with_daemon;
    const char *survives_as; /* a word for its kind, if it must outlive even a daemon that systemd stops */
};

/* `status` is a wait(2) status. The child is freed when this returns. */
typedef void child_exit_fn(int status, void *data);

/* `on_exit` may be NULL. */
struct child *child_start(const struct command *command, child_exit_fn *on_exit, void *data, GError **error);
/* Signals the child's whole process group. */
void child_kill(struct child *child, int signal);
/* Stops reporting to `on_exit`; the child is still reaped. */
void child_disown(struct child *child);

struct child_result {
    int status; /* the exit code; 128 + N after signal N; 127 if it did not start, with the cause in `err` */
    GString *out, *err; /* freed when the callback returns */
};
typedef void child_done_fn(const struct child_result *result, void *data);

/*
 * Runs a command to its end and captures its output whole, so it suits commands whose output is bounded.
 * `on_done` is called exactly once, from the loop. Returns NULL if the command did not start.
 */
struct child *child_run(const struct command *command, child_done_fn *on_done, void *data);
