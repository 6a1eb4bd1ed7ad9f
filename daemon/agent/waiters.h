/* Those who wait for something about an agent. */
#pragma once

#include "daemon/agent/agent.h"

struct waiter {
    struct agent *agent;
    /* Runs after each committed change. Returns true when the wait is over, and the waiter is then freed. */
    bool (*check)(struct waiter *waiter);
    void *data;
    json_object *params;
    bool follows_log; /* it also runs when the program's output grows */
};

/*
 * Checks at once. Returns NULL if that was enough, or else the waiter, which holds a reference to its agent.
 */
struct waiter *waiters_add(const struct waiter *model);
void waiters_cancel(void *data);
void waiters_wake(struct agent *agent);

/* Calls `done`, at once or from the loop, when each of these agents has ceased to be pending. */
void waiters_await_all(char *const *ids, bool (*is_pending)(const struct agent *agent),
                       void (*done)(void *data), void *data);
/* The same for every live agent with a worktree. */
void waiters_await_trees(bool (*is_pending)(const struct agent *agent), void (*done)(void *data), void *data);
