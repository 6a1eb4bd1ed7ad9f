/* Clears away what is older than `retention`, a little at each turn of the loop. */
#pragma once

#include "common/json.h"

/* Forgets old agents, keys and events. `done` gets {removed: [id], kept: [{id, reason}]}, and takes it. */
void retention_apply(bool dry_run, void (*done)(json_object *result, void *data), void *data);
/* Does so in an hour, and from then on once a day. */
void retention_start(void);
/* Returns free pages of the database and of the heap to the system. */
void retention_give_back(void);
