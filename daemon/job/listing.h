/* Listings: asking a host for all of its jobs, which also applies retention, and answering from the cache. */
#pragma once

#include "daemon/job/cache.h"
#include "daemon/job/task.h"

/* Takes a task without an id. The result is {expired: [REF]}; with `dry_run` they are only named. */
void listing_refresh(struct task *task);
/* Starts a refresh that nobody waits for, unless one is under way or has only just been made. */
void listing_refresh_behind(const char *host, json_object *params);

/*
 * Refreshes every host, and adds to the `removed` and `kept` of daemon.gc's `result`, which `done` then gets.
 */
void listing_sweep(json_object *params, json_object *result, void (*done)(json_object *result, void *data),
                   void *data);
/* Moves to `refs` the jobs that have expired since the last call. */
void listing_take_expired(json_object *refs, const char *host);

/* Whether the cache has anything to say about the host. */
bool listing_is_known(const char *host);
/* This machine, and each host that has jobs. */
char **listing_hosts(void);
/* {host, listed_at, stale, error, needs_password, link}: how far the cache can be trusted for this host. */
json_object *listing_describe(const char *host);
/*
 * Appends the host's cached jobs, each with `listed_at` and `stale`, to a JSON array that is being written.
 */
void listing_append(GString *array, const char *host, const struct cache_filter *filter);
