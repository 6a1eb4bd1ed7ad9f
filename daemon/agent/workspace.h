/*
 * Keeps a worktree in step with the agents that use it. An agent claims its tree (`rec.in_tree`) before the
 * tree is made, and stays live until it has closed and the tree has been tidied, so a new daemon finishes
 * either.
 */
#pragma once

#include "daemon/agent/agent.h"
#include "daemon/worktree/worktree.h"

/*
 * Whether the next launch has its directory. If not, the agent is stepped when it has, or its prompt fails.
 */
bool workspace_is_ready(struct agent *agent);
bool workspace_step(struct agent *agent);
/* Whether it has closed, and its tree has yet to be tidied. */
bool workspace_is_leaving(const struct agent *agent);
/* Whether `changes` is about to be brought up to date. The agent's waiters are woken when that ends. */
bool workspace_is_surveying(const struct agent *agent);
/* Adds to the transaction that removes the agent's row. */
void workspace_forget(struct agent *agent);

/*
 * For a job: makes the agent's tree again if need be, and keeps it until workspace_leave(dir). Call that once
 * the job has started or failed to; from then on its own working directory keeps the tree. `dir` is NULL on
 * failure, and `done` may be called at once.
 */
typedef void workspace_fn(const char *dir, const GError *error, void *data);
void workspace_enter(struct agent *agent, char *const *env, workspace_fn *done, void *data);
void workspace_leave(const char *dir);

/* The id of an agent with a prompt in progress in the tree at `path`, or NULL. */
char *workspace_worker(const char *path);
/* Whether any agent or starting job needs the tree now. */
bool workspace_is_needed(const char *path);

/*
 * Runs an operation on the agent's tree, and copies the new `changes` to its owners. It takes `arguments`. A
 * NULL `env` stands for the agent's.
 */
struct operation *workspace_run(struct agent *agent, const char *name, json_object *arguments,
                                char *const *env, operation_fn *done, void *data);
