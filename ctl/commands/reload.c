#include "ctl/cli/args.h"
#include "ctl/client/request.h"
#include "ctl/render/output.h"

static int run(const struct args *args, struct client *client, GError **error)
{
    json_object *params = json_object_new_object();
    request_add_environ(params);
    g_autoptr(json_object) result = client_ask(client, "daemon.reload", params, error);
    if (!result)
        return 1;
    if (args->json)
        out_json(result);
    out_hint("The configuration is reloaded.");
    return 0;
}

const struct command reload_command = {
    .name = "reload",
    .summary = "Make the daemon read its configuration again",
    .details = "If a file is wrong, the old configuration stays in force. Roles need no reload.",
    .examples = EXAMPLES({"After a change", "$EDITOR ~/.config/subagentd/config.yaml && subagentctl reload"}),
    .run = run,
};
