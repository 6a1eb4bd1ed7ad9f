/* Forgets an agent. Its files go to a trash directory after the commit, which a child process empties. */
#pragma once

#include "daemon/agent/agent.h"

/* Refuses a live agent. */
bool remove_agent(struct agent *agent, GError **error);
/* The same in two steps of one turn of the loop, so that many agents share a commit. */
bool remove_prepare(struct agent *agent, GError **error);
bool remove_prepared(struct agent *const *agents, size_t count, GError **error);
/* For an id that has no record. */
void remove_files_of(const char *id);
/* Starts to empty the trash. */
void remove_trash(void);
