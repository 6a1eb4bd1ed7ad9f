/* Ends a prompt before the program would: at a person's word, or at a limit. */
#pragma once

#include "daemon/agent/agent.h"

/*
 * Asks for the current prompt to end with this outcome; the first such request stands. A prompt that was not
 * sent ends at once. A working program gets its stop keys, and is closed if it does not report the end.
 */
void ending_request(struct agent *agent, enum state state, const char *reason, const char *message);
/* Ends the prompt as was asked. */
void ending_finish(struct agent *agent);

/* Counts a model response against the limit on turns. */
void ending_count_turn(struct agent *agent, bool final);

bool ending_step(struct agent *agent);
