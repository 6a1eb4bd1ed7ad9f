/* The agent on whose behalf a request is made, if any. Its `environ` tells which. */
#pragma once

#include "daemon/agent/agent.h"
#include "daemon/api/call.h"

#define ENVIRON_FIELD \
    { \
        "environ", FIELD_STRINGS, "The client's environment, which tells if an agent is the caller" \
    }

/* Adds the umask of the client's process to `environ`, if the request has that. */
void caller_add_umask(struct call *call);

struct agent *caller_find(json_object *params);
/*
 * Whether the caller may do `deed`, such as "run a job", which is done to `target` unless that is NULL. If
 * not, the call has failed.
 */
bool caller_may(struct call *call, const char *deed, const struct agent *target);
