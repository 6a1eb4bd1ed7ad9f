/* A plan in the making. spec.c merges the layers into `spec`, and vet.c then checks that. */
#pragma once

#include "daemon/agent/spec.h"
#include "daemon/config/role.h"
#include "daemon/harness/harness.h"

/* Where a setting comes from, the strongest first. */
enum source {
    FROM_FLAG,
    FROM_ROLE,
    FROM_HARNESS_CONFIG,
    FROM_CONFIG,
    FROM_NOWHERE
};

struct planner {
    struct plan *plan;
    json_object *params, *spec;
    struct role *role;
    const struct harness *harness;
    json_object *layers[FROM_NOWHERE];
};

/* The strongest layer that sets `key`. */
enum source planner_source(const struct planner *planner, const char *key);
void planner_warn(struct planner *planner, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Names, models and the like are safe in a terminal and on a command line. */
bool vet_words(json_object *spec, GError **error);
/*
 * What the harness lacks is refused if a flag asks for it or it is a restriction, and is otherwise dropped.
 */
bool vet_abilities(struct planner *planner, GError **error);
/* Settles `worktree` and `worktree_required`. */
bool vet_worktree(struct planner *planner, GError **error);
/* These two make their paths absolute, and insist that they exist. */
bool vet_extensions(struct planner *planner, GError **error);
bool vet_config_dir(struct planner *planner, GError **error);
