/*
 * Waits for agents and jobs over one connection, and outlasts the daemon. On a terminal it shows progress and
 * asks blocked agents' questions. It obeys --json, and prints the outcomes.
 */
#pragma once

#include "ctl/cli/args.h"

struct waiting {
    bool any, through_blocked;
    bool as_list;     /* "REF STATE" lines in place of an answer */
    int64_t deadline; /* on client_clock(); 0 for none */
};

/* `targets` are those of refs.h; an agent's `prompt` says which is meant. Returns the exit status. */
int waiting_run(const struct args *args, struct client *client, json_object *targets,
                const struct waiting *how, GError **error);
/* For what has just been started: `started` has its `id`, and an agent's `prompt`. */
int waiting_for_started(const struct args *args, struct client *client, const char *kind,
                        json_object *started, GError **error);
