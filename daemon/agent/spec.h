/*
 * Turns a spawn request into the settings that stay fixed for the agent's life. A flag beats the role, which
 * beats the configuration. What the harness cannot honour, and what a project's role or a child may not ask
 * for, is refused here, before anything exists.
 *
 * A spec is a JSON object that is stored. Unset members are absent, and durations are milliseconds:
 *   role, harness, manifest (custom harnesses), command (an argv whose program was found; absolute),
 *   name, description, group, model, provider, thinking, permissions, tools, disallowed_tools,
 *   extensions and config_dir (absolute), config_mode, stop_keys, max_turns, timeout, restart, backend,
 *   on_blocked, trust, worktree (true or false, if set at all), worktree_required (the request asked for
 *   one), branch, base, dirty, in, after (REFs, as given), inherit_context.
 *   placement.h adds origin and guest.
 *
 * It never holds an environment.
 */
#pragma once

#include "common/schema.h"

struct plan {
    json_object *spec;
    char *instructions;    /* the role's, or NULL */
    char **env;            /* the client's, less markers, plus the role's and the request's `env` */
    json_object *warnings; /* an array of strings */
};

/* `params` are agent.spawn's, checked, with `cwd` set. `parent` is the calling agent's spec, or NULL. */
bool plan_make(struct plan *plan, json_object *params, json_object *parent, GError **error);
void plan_clear(struct plan *plan);

typedef struct plan plan_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(plan_t, plan_clear)
