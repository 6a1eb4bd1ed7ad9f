/* The daemon's side of common/runner.h: prepares a launch, starts its runner, and finds or signals that
 * later. */
#pragma once

#include "daemon/agent/agent.h"

/* Runs the harness's setup and launch phases, and writes the file for launch number `rec.launch`. */
bool launch_prepare(struct agent *agent, GError **error);
/* Starts a runner. That is safe to repeat, as only one can claim the launch file. */
void launch_start(struct agent *agent);
/* Removes the launch file. True if that was before any runner claimed it. */
bool launch_revoke(struct agent *agent);

/* True only on evidence that the launch has no runner, and will get none. */
bool launch_is_gone(const struct agent *agent);
bool launch_signal(const struct agent *agent, int signal);
/* Ends the processes of a launch whose runner was killed before it could. */
void launch_end_strays(const struct agent *agent);
