/* The two ends of an agent's work in a worktree: it is merged, or it is given up. Each calls `done` once. */
#pragma once

#include "daemon/agent/workspace.h"

/* Fails, with a message for the user, unless the agent has a worktree. */
bool handover_is_possible(const struct agent *agent, GError **error);

/* Merges, and then closes the idle agents in the tree so that it can go. Takes `arguments`. */
void handover_merge(struct agent *agent, json_object *arguments, char *const *env, operation_fn *done,
                    void *data);

enum release {
    RELEASE_CHECK, /* only finds out whether work would be lost */
    RELEASE_EXPIRED,
    RELEASE_ASKED, /* also closes the idle agents that share the tree */
    RELEASE_FORCED,
};

/*
 * What has to succeed before an agent is forgotten: removes its tree, unless another agent answers for that.
 * The agent must not be live, except for RELEASE_CHECK. `done` may be called at once, and its `result` be
 * NULL.
 */
void handover_release(struct agent *agent, enum release how, operation_fn *done, void *data);
