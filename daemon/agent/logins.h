/* Keeps what a program does to its credential files from staying behind in the agent's config dir. */
#pragma once

#include "daemon/agent/agent.h"

/* Settles them while the program runs, and once more when it has exited. */
bool logins_step(struct agent *agent);
/* Before the config dir is made anew or removed, neither of which may happen if this fails. */
bool logins_settle(struct agent *agent, GError **error);
