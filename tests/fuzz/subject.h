/* A real agent for targets to feed, with no program or window behind it. Its first prompt is being sent. */
#pragma once

#include "daemon/agent/agent.h"

/* Takes `spec`. */
struct agent *subject_new(json_object *spec);
/* Commits. Clients must get valid events, and a new daemon must load the same record. */
void subject_check(struct agent *agent);
void subject_free(struct agent *agent);
