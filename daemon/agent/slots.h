/*
 * `max_agents`: prompts start in the order in which they became ready to. An agent holds a slot while it
 * starts or works, unless it has children that do: it is then taken to be waiting for them.
 */
#pragma once

#include "daemon/agent/agent.h"

/* Brings the counts and the queue in line with the agent's record, and wakes the next in line if it can
 * start. */
void slots_account(struct agent *agent);
void slots_forget(struct agent *agent);

bool slots_step(struct agent *agent);
