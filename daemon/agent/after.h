/* `--after`: a first prompt that waits for other work, and fails if that does. */
#pragma once

#include "daemon/agent/agent.h"

/* Whether the end of this target of ref.resolve would be noticed. */
bool after_can_follow(json_object *target, GError **error);
/*
 * Drops from `rec.after` what has succeeded, and says whether that was all. On a failure it ends the prompt.
 */
bool after_is_met(struct agent *agent);
/* Has the agent woken by the events of what it waits for, or no longer. */
void after_account(struct agent *agent);
