/*
 * What the hosts last said about their jobs. Nothing depends on it but speed, names and the events, so a
 * failure to store is logged and no operation fails by it. Writes wait for cache_commit.
 */
#pragma once

#include "common/json.h"

bool cache_has(const char *host, const char *id);
/* NULL if the job is not known. */
json_object *cache_get(const char *host, const char *id);

/* A change of state is an event, and with `announce` so is a job that is new. */
void cache_put(json_object *job, bool announce);
void cache_remove(const char *host, const char *id);
void cache_commit(void);

/* When the host's jobs were last listed, or 0. */
int64_t cache_listed_at(const char *host);
void cache_set_listed_at(const char *host, int64_t time);
/* The hosts that have jobs. */
char **cache_hosts(void);
/* The ids of a host's jobs that were added before `time`. */
char **cache_ids(const char *host, int64_t time);
/* The jobs that were running when last seen. */
json_object *cache_running(void);
/* The jobs that a REF names: by name, id or prefix of the id, each with or without HOST: in front. */
json_object *cache_match(const char *ref);

struct cache_filter {
    const char *state; /* or NULL */
    bool recent;       /* of those that have ended, only the last day's latest */
};
/* Appends a host's jobs, oldest first, to a JSON array that is being written. Each also gets `members`. */
void cache_append(GString *array, const char *host, const struct cache_filter *filter, const char *members);
