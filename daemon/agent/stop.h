/* Stops several agents, and tells when all their processes are gone and their worktrees tidied. */
#pragma once

#include "common/error.h"

void stop_agents(char *const *ids, int signal, void (*done)(const GError *error, void *data), void *data);

/* The agent's id, and those of its live descendants. */
char **stop_family(const char *id);
