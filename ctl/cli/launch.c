#include "ctl/cli/launch.h"

#include "ctl/cli/access.h"
#include "ctl/client/request.h"

bool launch_add_directory(json_object *params, const char *directory, GError **error)
{
    bool is_remote = json_get(params, "host") && !json_is(params, "host", "local");
    if (!is_remote && !json_get(params, "in"))
        return request_add_caller(params, directory, error);
    json_set_str(params, "cwd", directory);
    return true;
}

json_object *launch_submit(const struct args *args, struct client *client, const char *method, GError **error)
{
    g_autoptr(json_object) params = args_params(args);
    json_set(params, "command", json_from_strv(args->operands));
    request_add_key(params);
    if (!launch_add_directory(params, args_value(args, "directory"), error))
        return NULL;
    return access_ask(client, method, g_steal_pointer(&params), error);
}
