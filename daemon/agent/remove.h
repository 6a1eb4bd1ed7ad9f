/* Forgets an agent. Its files go to a trash directory after the commit, which a child process empties. */
#pragma once

#include "daemon/agent/agent.h"

/* Refuses a live agent. */
bool remove_agent(struct agent *agent, GError **error);
/* For an id that has no record. */
void remove_files_of(const char *id);
/* Starts to empty the trash. */
void remove_trash(void);
