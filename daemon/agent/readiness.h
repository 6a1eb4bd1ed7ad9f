/*
 * Whether a program can take a prompt, as far as its screen tells. A dialog that is seen becomes a request.
 */
#pragma once

#include "daemon/agent/agent.h"

/*
 * The screen, or NULL until the next look. Looks are `quickest` ms apart just after `since`, and ever rarer.
 */
const struct screen *readiness_look(struct agent *agent, int64_t since, int64_t quickest);
/* What a person would see: SCREEN_UNKNOWN that has stood still for long is a dialog that we do not know. */
enum screen_kind readiness_judge(struct agent *agent, const struct screen *screen);
/* Watches a program start, and closes one that never becomes ready. */
void readiness_await(struct agent *agent);
