/*
 * Keeps the cache true: it takes in whatever a host says, and waits for the end of every job that is running.
 */
#pragma once

#include "daemon/job/task.h"

/* Goes on with the jobs that the last daemon left running. */
void monitor_start(void);

/* `announce` is for a job that has just been started. `params` may hold a password for sudo. No commit. */
void monitor_observe(json_object *job, bool announce, json_object *params);
void monitor_forget(const char *host, const char *id);

/*
 * The job that a reply tells of, observed and committed. NULL once the task has been failed for want of one.
 */
json_object *monitor_accept(struct task *task, const struct shell_outcome *outcome);
