#include "daemon/api/caller.h"

#include "common/env.h"
#include "common/file.h"
#include "common/limits.h"
#include "daemon/agent/guard.h"
#include "daemon/api/connection.h"

#include <string.h>

void caller_add_umask(struct call *call)
{
    static const char label[] = "\nUmask:\t";
    json_object *env = json_get(call_params(call), "environ");
    if (!env)
        return;
    g_autofree char *path = g_strdup_printf("/proc/%d/status", connection_peer(call_connection(call)));
    g_autofree char *status = file_read(path, MIB, NULL, NULL);
    const char *line = status ? strstr(status, label) : NULL;
    /* A client that has gone, or that we cannot see, is taken to want privacy. */
    g_autofree char *entry = g_strdup_printf(ENV_UMASK "=%.4s", line ? line + strlen(label) : "0077");
    json_object_array_add(env, json_object_new_string(entry));
}

struct agent *caller_find(json_object *params)
{
    JSON_EACH (entry, json_get(params, "environ"))
        if (g_str_has_prefix(json_object_get_string(entry), "SUBAGENT_ID="))
            return agent_get(strchr(json_object_get_string(entry), '=') + 1);
    return NULL;
}

bool caller_may(struct call *call, const char *deed, const struct agent *target)
{
    g_autoptr(agent_t) caller = caller_find(call_params(call));
    g_autoptr(GError) error = NULL;
    if (!caller || guard_deed(caller->rec.spec, deed, target ? target->rec.spec : NULL, &error))
        return true;
    call_fail(call, error);
    return false;
}
