/* The live line on stderr of a command that waits. */
#pragma once

#include "common/json.h"

#define PROGRESS_TICK 125

/* Whether a person is looking: stderr is a capable terminal, and we are its foreground job. */
bool progress_is_watched(void);
/* Draws `lead`, then what the agent or job with this status, which may be NULL, is doing. */
void progress_draw(const char *lead, json_object *status, int64_t elapsed);
/* Call before any other output. */
void progress_clear(void);
/* From now on Ctrl-C says `farewell`, on a line of its own, before it ends the process. */
void progress_on_interrupt(const char *farewell);
