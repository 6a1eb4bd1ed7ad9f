/* Makes a new agent. */
#pragma once

#include "daemon/agent/agent.h"
#include "daemon/agent/placement.h"

struct spawn {
    const struct plan *plan;
    struct agent *parent; /* or NULL */
    const struct placement *placement;
    const char *prompt;
    json_object *after; /* [{id, name, prompt}], or NULL */
};

/* Writes its files and adds it to the open transaction. Follow with spawn_commit. */
struct agent *spawn_agent(const struct spawn *spawn, GError **error);
/* On failure nothing is left of it. */
bool spawn_commit(struct agent *agent, GError **error);

/* The prompt after whichever contexts are not NULL. It refuses a blank prompt, and a whole over the limit. */
char *spawn_compose(const char *prompt, const char *context, struct agent *inherit_from, GError **error);
