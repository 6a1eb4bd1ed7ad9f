#include "ctl/cli/launch.h"

#include "ctl/cli/access.h"
#include "ctl/client/request.h"

json_object *launch_submit(const struct args *args, struct client *client, const char *method, GError **error)
{
    g_autoptr(json_object) params = args_params(args);
    const char *host = args_value(args, "on"), *directory = args_value(args, "directory");
    json_set(params, "command", json_from_strv(args->operands));
    request_add_key(params);
    if ((host && !g_str_equal(host, "local")) || args_has(args, "in"))
        json_set_str(params, "cwd", directory);
    else if (!request_add_caller(params, directory, error))
        return NULL;
    return access_ask(client, method, g_steal_pointer(&params), error);
}
