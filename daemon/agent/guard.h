/*
 * What a project's role, and an agent's child, may not ask for. These are decisions only: they read no file.
 * They prevent accidents; a process of the same user can always reach the socket.
 */
#pragma once

#include "common/json.h"

struct project_role {
    json_object *settings;          /* the role's; narrowed in place */
    json_object *hidden;            /* those of the user's or packaged role of the same name, or NULL */
    json_object *flags;             /* the request: what it sets is the user's own choice */
    const char *configured;         /* the permissions that config.yaml gives the harness in use, or NULL */
    const char *configured_usually; /* and the harness that the user would have had without this role */
    bool reserved_harness;          /* choosing the one in use would let the project run code */
    bool other_harness;             /* the role chose it, and the user would have had another */
};

bool guard_project_role(const struct project_role *role, GError **error);

/*
 * Keeps the permissions in `spec` within those of `parent`, a spec whose harness has `parent_abilities`. What
 * was `asked` for, by a flag or the role, is refused if it is wider; a default is narrowed.
 */
bool guard_child(json_object *spec, bool asked, json_object *parent, unsigned parent_abilities,
                 GError **error);

/*
 * Keeps a read-only agent from having others make changes for it. `caller` is its spec, and `target` that of
 * the agent to which `deed` is done, or NULL.
 */
bool guard_deed(json_object *caller, const char *deed, json_object *target, GError **error);
