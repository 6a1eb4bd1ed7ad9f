/*
 * What a model may not ask for unless the server was started with --allow. Decisions only. The limits of a
 * lead that is itself an agent are the daemon's to enforce.
 */
#pragma once

#include "ctl/mcp/tool.h"

/* `grant` is a value of --allow, and `what` names the deed for the message. */
bool guard_grant(const struct policy *policy, const char *grant, const char *what, GError **error);
/* With a NULL `value`: whether the parameter is offered at all. */
bool guard_argument(const struct policy *policy, const char *name, json_object *value, GError **error);
/* `role` is an entry of role.list, and `params`, which may be NULL, those of the spawn. */
bool guard_role(const struct policy *policy, json_object *role, json_object *params, GError **error);
/* `request` is what a blocked agent asks. */
bool guard_answer(const struct policy *policy, json_object *request, const char *answer, GError **error);
