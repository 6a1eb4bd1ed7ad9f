#include "ctl/mcp/guard.h"

bool guard_grant(const struct policy *policy, const char *grant, const char *what, GError **error)
{
    return g_strv_contains(policy->allowed, grant) ||
           fail(error, ERR_REFUSED,
                "%s is for the user to decide; this server was not started with --allow %s", what, grant);
}

bool guard_argument(const struct policy *policy, const char *name, json_object *value, GError **error)
{
    const char *text = json_object_get_string(value);
    if (g_strv_contains(CHOICES("trust", "sudo"), name) && g_strcmp0(text, "false") != 0)
        return guard_grant(policy, name, name, error);
    if (g_str_equal(name, "permissions") && g_strcmp0(text, "bypass") == 0)
        return guard_grant(policy, "bypass", "bypassing permissions", error);
    return true;
}

bool guard_role(const struct policy *policy, json_object *role, json_object *params, GError **error)
{
    if (json_is(role, "permissions", "bypass") && !json_get(params, "permissions") &&
        !guard_grant(policy, "bypass", "a role that bypasses permissions", error))
        return false;
    /* Without a terminal, a program does not ask whether its folder is trusted. */
    bool trusts =
        (json_flag(role, "trust") && !json_get(params, "trust")) || json_is(role, "backend", "spawn");
    return !trusts || guard_grant(policy, "trust", "a role that skips the question of trust", error);
}

bool guard_answer(const struct policy *policy, json_object *request, const char *answer, GError **error)
{
    if (json_is(request, "kind", "permission"))
        return g_strcmp0(answer, "deny") == 0 || guard_grant(policy, "approve", "an approval", error);
    return json_is(request, "kind", "question") ||
           fail(error, ERR_REFUSED, "only the user can answer a %s (see: subagentctl attach)",
                json_str(request, "kind"));
}
