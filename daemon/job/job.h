/*
 * Background jobs. A job's whole state is a directory on its host, so every operation asks the host, and the
 * same code serves this machine. Each takes a new task, whose parameters and result are those of the method
 * of the same name in api/job_methods.c.
 */
#pragma once

#include "daemon/job/task.h"

void job_start(struct task *task);
/* The same for a command whose output is bounded on the host, and which no listing shows. */
void job_start_exec(struct task *task);
void job_exec(struct task *task);
bool job_exec_is_active(const char *id);

void job_status(struct task *task);
/* Returns the job as it is when the task's deadline passes. */
void job_wait(struct task *task);
void job_logs(struct task *task);
void job_stop(struct task *task);
void job_remove(struct task *task);
