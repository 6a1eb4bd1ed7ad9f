/* Stops several agents, and tells when all their processes are gone and their worktrees tidied. */
#pragma once

#include "daemon/agent/agent.h"

/* One that has been stopped under the same `key` is only waited for. `done` may be called at once. */
void stop_agents(char *const *ids, int signal, const char *key, void (*done)(const GError *error, void *data),
                 void *data);

/* Whether it has been asked to close, and its processes or its tree have yet to go. */
bool stop_is_under_way(const struct agent *agent);
/* The agent's id, and those of its live descendants. */
char **stop_family(const char *id);
