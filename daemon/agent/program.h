/* Opens an agent's program when it is needed, and closes it when asked to or after `linger`. */
#pragma once

#include "daemon/agent/agent.h"

#define SCREEN_FILE "screen" /* what the pane showed when its program ended */

/* Asks for the program to end: SIGTERM with a grace period, or SIGKILL without. */
void program_close(struct agent *agent, int signal);
/* Ends an unfinished prompt as lost, if a reboot has erased the environment that a launch would need. */
bool program_check_environment(struct agent *agent);

bool program_step(struct agent *agent);
