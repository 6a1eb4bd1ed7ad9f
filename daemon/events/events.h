/*
 * The event log. An event is a row that commits with the change it tells of, so its sequence number survives
 * a restart. Each reader keeps its own cursor, so a slow one costs no memory and misses nothing that is still
 * kept.
 */
#pragma once

#include "common/json.h"

struct event_row {
    int64_t seq, time;
    const char *type; /* NOUN.WHAT, such as "agent.state" */
    const char *id;   /* the REF of the agent or job */
    const char *data; /* its status after the change, as JSON text */
};

/* Adds an event to the open transaction. */
void events_record(const char *type, const char *id, const char *data);
int64_t events_last_seq(void);
/* The newest event about `id` after `since`. Without one, the end of a gap that follows `since`, or else
 * `since`. */
int64_t events_last_of(const char *id, int64_t since);

/* Visits the events after `*cursor` and advances it, until `visit` returns false. `visit` must not use the
 * store. */
void events_read(int64_t *cursor, bool (*visit)(const struct event_row *event, void *data), void *data);

/* Has the loop call `wake` soon after events were recorded. */
void events_listen(void (*wake)(void));

/* Forgets events from before that time, but never the newest, which carries the numbering. */
void events_expire(int64_t before);
