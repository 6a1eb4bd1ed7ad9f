#include "daemon/harness/hooks.h"

#include "common/paths.h"
#include "daemon/config/foreign.h"

char *hook_command(bool wait)
{
    g_autofree char *path = path_helper("hook");
    g_autofree char *quoted = g_shell_quote(path);
    return g_strconcat(quoted, wait ? " --wait" : "", NULL);
}

char *hook_guard_command(void)
{
    g_autofree char *path = path_helper("guard"), *quoted = g_shell_quote(path);
    return g_strconcat(quoted, " || exit 2", NULL);
}

json_object *hook_add(json_object *hooks, const char *event, const char *matcher, const char *command)
{
    json_object *hook = json_object_new_object(), *group = json_object_new_object();
    json_set_str(hook, "type", "command");
    json_set_str(hook, "command", command);
    json_object_array_add(foreign_array(group, "hooks"), hook);
    if (matcher)
        json_set_str(group, "matcher", matcher);
    json_object_array_add(foreign_array(hooks, event), group);
    return hook;
}

char *hook_permission_reply(const char *refusal, json_object *input)
{
    g_autoptr(json_object) reply = json_object_new_object();
    json_object *output = foreign_object(reply, "hookSpecificOutput");
    json_set_str(output, "hookEventName", "PermissionRequest");
    json_object *decision = foreign_object(output, "decision");
    json_set_str(decision, "behavior", refusal ? "deny" : "allow");
    if (refusal)
        json_set_str(decision, "message", refusal);
    else if (input)
        json_set(decision, "updatedInput", json_object_get(input));
    return g_strdup(json_text(reply));
}
