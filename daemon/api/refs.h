/* REFs: an agent's or a job's id, a unique prefix of it, or its exact name. */
#pragma once

#include "daemon/agent/agent.h"
#include "daemon/api/call.h"

#define REF_FIELD \
    { \
        "ref", FIELD_STRING, "An id, a unique prefix of one, or a name", FIELD_REQUIRED \
    }
/* For a method that takes nothing else. */
extern const struct field ref_fields[];

struct agent *refs_find_agent(const char *ref, GError **error);
/* {ref, host, id}, and whatever else the cache knows. */
json_object *refs_find_job(const char *ref, GError **error);
/* The agent of the call's `ref`, after a step on the latest evidence. Without one the call has failed. */
struct agent *refs_agent_of(struct call *call, json_object *params);
/* {kind, id, name, prompt} */
json_object *refs_resolve(const char *ref, GError **error);
