#include "ctl/mcp/roles.h"

#include "common/text.h"
#include "ctl/client/request.h"
#include "ctl/mcp/guard.h"

enum {
    MAX_DESCRIPTION = 2048, /* Claude Code cuts a tool's description here */
    LONGEST_SUMMARY = 320,
    SHORTEST_SUMMARY = 20
};

static json_object *ask_in(struct client *client, const char *method, const char *directory, GError **error)
{
    g_autoptr(json_object) params = json_object_new_object();
    return request_add_caller(params, directory, error)
               ? client_ask(client, method, g_steal_pointer(&params), error)
               : NULL;
}

/* `width` is the most that is shown of each description. */
static void append_roles(GString *out, const struct policy *policy, json_object *roles, size_t width)
{
    JSON_EACH (role, roles) {
        if (json_get(role, "error") || !guard_role(policy, role, NULL, NULL))
            continue;
        g_string_append_printf(out, "\n- %s", json_str(role, "id"));
        if (json_is(role, "permissions", "read-only"))
            g_string_append(out, " (read-only)");
        else if (json_flag(role, "worktree"))
            g_string_append(out, " (worktree)");
        g_autofree char *summary = text_summary(json_str(role, "description"), width);
        if (width >= SHORTEST_SUMMARY && *summary)
            g_string_append_printf(out, ": %s", summary);
    }
}

char *roles_describe(struct client *client, const struct policy *policy, const char *intro, GError **error)
{
    g_autoptr(json_object) harnesses = ask_in(client, "harness.list", NULL, error);
    g_autoptr(json_object) roles = harnesses ? ask_in(client, "role.list", NULL, error) : NULL;
    if (!roles)
        return NULL;
    g_autoptr(GString) out = g_string_new(intro);
    const char *separator = "\nHarnesses: ";
    JSON_EACH (harness, json_get(harnesses, "harnesses")) {
        if (json_get(harness, "error"))
            continue;
        g_string_append_printf(out, "%s%s%s", separator, json_str(harness, "id"),
                               json_flag(harness, "default") ? " (default)" : "");
        separator = ", ";
    }
    size_t start = g_string_append(out, "\nRoles:")->len;
    for (size_t width = LONGEST_SUMMARY;; width /= 2) {
        append_roles(g_string_truncate(out, start), policy, json_get(roles, "roles"), width);
        if (out->len <= MAX_DESCRIPTION || width < SHORTEST_SUMMARY)
            return text_plain(out->str, -1);
    }
}

/* The daemon takes other spellings of a role too. Here only its id will do, so that the guard sees it. */
bool roles_check(struct tool_call *call, GError **error)
{
    const char *wanted = json_str(call->params, "role");
    if (!wanted)
        return fail(error, ERR_USAGE, "role is missing");
    g_autoptr(json_object) roles = ask_in(&call->client, "role.list", json_str(call->params, "cwd"), error);
    if (!roles)
        return false;
    JSON_EACH (role, json_get(roles, "roles"))
        if (json_is(role, "id", wanted))
            return guard_role(call->policy, role, call->params, error);
    g_autoptr(GString) known = g_string_new(NULL);
    append_roles(known, call->policy, json_get(roles, "roles"), 0);
    return fail(error, ERR_CONFIG, "no role \"%.60s\"; there are:%s", wanted, known->str);
}
