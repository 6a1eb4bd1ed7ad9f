/* Start-up: takes over the agents that the last daemon left. */
#pragma once

#include "common/error.h"

bool recover_agents(GError **error);
/* Closes the dead panes that no agent is going to look at. */
void recover_sweep_panes(void);
/* Has every live agent take a step, as when the configuration has changed. */
void recover_wake_all(void);

/* The ids of live agents, longest waiting first. */
char **recover_live_ids(void);
