/*
 * One operation on a job or a host, from its first request to its result. A task is always doing one thing:
 * waiting for a reply, or asleep. It ends exactly once, and is freed then.
 */
#pragma once

#include "daemon/job/shell.h"

struct task;
/* Either `result`, which is only lent, or `error`. */
typedef void task_done_fn(json_object *result, const GError *error, void *data);
typedef void task_reply_fn(struct task *task, const struct shell_outcome *outcome);
typedef void task_step_fn(struct task *task);

struct task {
    char *host, *id;
    json_object *params; /* the method's, with `environ` and `password`; may be NULL */
    struct shell *shell;
    bool background;  /* nobody is waiting for it */
    int64_t deadline; /* or 0 */
    int64_t cursor, count, pause;
    json_object *result; /* gathered so far */

    task_done_fn *done;
    void *data;
    void (*on_cancel)(struct task *task); /* instead of the default, which lets the task lapse */
    struct task *subtask;

    task_reply_fn *on_reply;
    task_step_fn *on_wake;
    struct event *wake;
};

/* `id` may be NULL until task_set_id. `done` may be NULL, and may be called before the first step returns. */
struct task *task_new(const char *host, const char *id, json_object *params, task_done_fn *done, void *data);
void task_set_id(struct task *task, const char *id);
/* `done` will not be called. Has the shape of a cancel callback. */
void task_cancel(void *task);

/* Takes `request`. A task that has been cancelled still gets the reply. */
void task_ask(struct task *task, char *request, task_reply_fn *on_reply);
void task_ask_on(struct task *task, struct shell *shell, char *request, task_reply_fn *on_reply);
void task_delay(struct task *task, int64_t ms, task_step_fn *on_wake);
/* Until the job may have ended, but no longer than `ms` unless that is negative, nor past the deadline. */
void task_sleep(struct task *task, int64_t ms, task_step_fn *on_wake);
/* After an error, sleeps until the host is worth another try if the error may pass and the job is known. */
bool task_outlast(struct task *task, const struct shell_outcome *outcome, task_step_fn *on_wake);
bool task_is_overdue(const struct task *task);

/* Takes `result`. */
void task_finish(struct task *task, json_object *result);
void task_fail(struct task *task, const GError *error);
void task_refuse(struct task *task, enum error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);
void task_refuse_missing(struct task *task);
