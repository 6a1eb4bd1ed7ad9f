#include "daemon/api/caller.h"

#include "daemon/agent/guard.h"

#include <string.h>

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
