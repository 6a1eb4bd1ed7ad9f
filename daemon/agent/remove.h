/* Forgets agents: by request, and by retention. Files are deleted by a child process, after the commit. */
#pragma once

#include "daemon/agent/agent.h"

/* Refuses a live agent. */
bool remove_agent(struct agent *agent, GError **error);

/* Forgets agents that closed more than `retention` ago. `done` gets {removed: [id], kept: [{id, reason}]}. */
void remove_expired(bool dry_run, void (*done)(json_object *result, void *data), void *data);
/* Applies retention in an hour, and from then on once a day. */
void remove_start(void);
