/* What is on disk about a running program: the runner's lock, the journal and the session file. */
#pragma once

#include "daemon/agent/agent.h"

/* Applies a slice of what is new to the record. Returns true once it has caught up; else it asks for another
 * step. */
bool evidence_read(struct agent *agent);
/* Makes sure that new evidence brings a step. */
void evidence_watch(struct agent *agent);
/* Goes back to the offsets in the record. */
void evidence_rewind(struct agent *agent);
void evidence_close(struct agent *agent);
