/*
 * Decides where a new agent works: in place, in a new worktree, or as a guest in another's. It makes nothing.
 */
#pragma once

#include "daemon/agent/agent.h"
#include "daemon/agent/spec.h"
#include "daemon/worktree/worktree.h"

struct placement {
    const char *id; /* for the agent, since its tree is named after it */
    const char *cwd;
    json_object *tree; /* the record of its worktree, or NULL */
    bool from_head;    /* the tree starts from the client's HEAD, without its uncommitted files */
};

/* `placement` is NULL on failure. */
typedef void placement_fn(const struct placement *placement, const GError *error, void *data);

/*
 * Calls `done` once, which is at once unless git has to be asked. `host` is the agent of --in, or NULL. Adds
 * to the plan's warnings, and to its spec `origin` and `guest`, so the plan must last until then.
 */
void placement_find(struct plan *plan, const char *cwd, struct agent *host, placement_fn *done, void *data);

/*
 * Gives a `note` if a tree from HEAD leaves files out. That takes a walk over the client's checkout, which is
 * why it is a step of its own: it can run while the tree is being made.
 */
void placement_find_left_out(const struct plan *plan, const char *cwd, operation_fn *done, void *data);
