/* The tasks that wait on one shell: for a job to end, or with a NULL id for the host to be worth a try. */
#pragma once

#include <event2/event.h>
#include <glib.h>
#include <stdbool.h>

/* A table whose keys are the events to activate. */
GHashTable *sleepers_new(void);
void sleepers_add(GHashTable *sleepers, struct event *wake, const char *id, bool eager);
/* Wakes and drops those that wait for this job, or all of them for NULL. */
void sleepers_wake(GHashTable *sleepers, const char *id);
bool sleepers_any_eager(GHashTable *sleepers);
