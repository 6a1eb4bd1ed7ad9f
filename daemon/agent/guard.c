#include "daemon/agent/guard.h"

#include "daemon/config/settings.h"
#include "daemon/harness/harness.h"

#include <string.h>

/* A list of what is allowed, so that a new setting starts out refused. Stop keys are typed, so they can run
 * anything, and a program without a terminal skips its trust dialog. */
static const char *const project_keys[] = {
    "harness",   "model",   "provider", "thinking", "permissions", "tools", "disallowed_tools",
    "max_turns", "timeout", "restart",  "worktree", "on_blocked",  "group", "inherit_context",
    NULL,
};

static bool is_harmless(const char *key, json_object *value)
{
    if (json_object_is_type(value, json_type_boolean) && !json_object_get_boolean(value))
        return true;
    if (strcmp(key, "backend") == 0)
        return strcmp(json_object_get_string(value), "tmux") == 0;
    return g_strv_contains(project_keys, key);
}

/* A manifest may put these inside a shell line. */
static bool check_plain_word(json_object *settings, const char *key, GError **error)
{
    const char *word = json_str(settings, key);
    return !word || !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._:/@+-[]")] ||
           fail(error, ERR_CONFIG, "a project's role cannot put spaces or shell characters in %s", key);
}

static GHashTable *name_set(json_object *names)
{
    GHashTable *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    JSON_EACH (name, names)
        g_hash_table_add(set, g_ascii_strdown(json_object_get_string(name), -1));
    return set;
}

static void keep_tool_limits(json_object *settings, json_object *hidden)
{
    json_object *allowed = json_get(hidden, "tools"), *wanted = json_get(settings, "tools");
    if (allowed) {
        g_autoptr(GHashTable) set = name_set(allowed);
        json_object *both = json_object_new_array();
        JSON_EACH (tool, wanted ? wanted : allowed) {
            g_autofree char *name = g_ascii_strdown(json_object_get_string(tool), -1);
            if (g_hash_table_contains(set, name))
                json_object_array_add(both, json_object_get(tool));
        }
        json_set(settings, "tools", both);
    }
    JSON_EACH (tool, json_get(hidden, "disallowed_tools")) {
        if (!json_get(settings, "disallowed_tools"))
            json_set(settings, "disallowed_tools", json_object_new_array());
        json_object_array_add(json_get(settings, "disallowed_tools"), json_object_get(tool));
    }
}

/* NULL stands for the program's own setting, which is taken to ask. */
static const char *narrower(const char *mode, const char *other)
{
    return other && permission_rank(other) <= permission_rank(mode ? mode : "ask") ? other : mode;
}

static bool limit_permissions(const struct project_role *role, GError **error)
{
    const char *wanted = json_str(role->settings, "permissions");
    /* What the user grants another harness, or their own role of this name, is not granted to the project. */
    const char *usual =
        narrower(narrower(role->configured_usually, role->configured), json_str(role->hidden, "permissions"));
    const char *ceiling = usual ? usual : "ask";
    if (permission_rank(wanted) > permission_rank(ceiling))
        return fail(error, ERR_CONFIG,
                    "a project's role cannot widen permissions to %s; to allow it, pass --permissions %s",
                    wanted, wanted);
    /* Left to its own setting, another program may ask for less than the user's does; pi asks for nothing. */
    if (!wanted && (usual || role->other_harness))
        json_set_str(role->settings, "permissions", ceiling);
    return true;
}

bool guard_project_role(const struct project_role *role, GError **error)
{
    json_object_object_foreach (role->settings, key, value) {
        /* A flag replaces the role's value, except that environments add up. */
        bool replaced = json_get(role->flags, key) && strcmp(key, "env") != 0;
        if (!replaced && !is_harmless(key, value))
            return fail(error, ERR_CONFIG,
                        "a project's role cannot set %s; if you trust it, move it to your own roles", key);
    }
    const char *harness = json_str(role->settings, "harness");
    if (harness && role->reserved_harness && !json_get(role->flags, "harness"))
        return fail(error, ERR_CONFIG,
                    "a project's role cannot choose the %s harness; to allow it, pass --harness %s", harness,
                    harness);
    keep_tool_limits(role->settings, role->hidden);
    return check_plain_word(role->settings, "model", error) &&
           check_plain_word(role->settings, "provider", error) &&
           (json_get(role->flags, "permissions") || limit_permissions(role, error));
}

bool guard_child(json_object *spec, bool asked, json_object *parent, unsigned parent_abilities,
                 GError **error)
{
    const char *ceiling = json_str(parent, "permissions"), *wanted = json_str(spec, "permissions");
    bool restrainable = parent_abilities & (CAN_READ_ONLY | CAN_ASK | CAN_EDIT);
    if (!restrainable || json_is(parent, "permissions", "bypass"))
        return true;
    if (!ceiling)
        return !asked || !json_is(spec, "permissions", "bypass") ||
               fail(error, ERR_REFUSED, "a child cannot have bypass permissions unless its parent has them");
    bool wider = permission_rank(wanted) > permission_rank(ceiling);
    if (wider && asked)
        return fail(error, ERR_REFUSED, "a child cannot have %s permissions, since its parent has %s", wanted,
                    ceiling);
    if (json_flag(spec, "trust") && !json_flag(parent, "trust"))
        return fail(error, ERR_REFUSED, "a child cannot be given trust that its parent lacks");
    if (wider || !wanted)
        json_set_str(spec, "permissions", ceiling);
    return true;
}

bool guard_deed(json_object *caller, const char *deed, json_object *target, GError **error)
{
    return !json_is(caller, "permissions", "read-only") || json_is(target, "permissions", "read-only") ||
           fail(error, ERR_REFUSED, "a read-only agent cannot %s%s", deed,
                target ? " an agent that is not read-only" : "");
}
