/* Finding the job that a REF means. */
#pragma once

#include "common/json.h"

/*
 * The candidates, each with `ref`, `host`, `id` and `name`. HOST:ID needs no cache, and is one whether or not
 * the host has such a job. NULL if the REF has a colon and cannot be a job's.
 */
json_object *job_candidates(const char *ref, GError **error);
/* What the cache knows of HOST:ID, or NULL. Each change to that is an event. */
json_object *job_known(const char *ref);
