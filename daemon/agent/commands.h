/*
 * What a person asks of an existing agent. Each starts from the latest evidence and changes the record; the
 * caller then calls agent_commit and agent_step. `env` replaces an environment that a reboot has erased.
 */
#pragma once

#include "daemon/agent/agent.h"

/* Returns the new prompt's number, or 0. */
int64_t command_send(struct agent *agent, const char *text, bool interrupt, char *const *env, GError **error);
void command_interrupt(struct agent *agent);
void command_stop(struct agent *agent, int signal);
bool command_resume(struct agent *agent, char *const *env, GError **error);
