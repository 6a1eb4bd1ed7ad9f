#include "common/file.h"
#include "common/paths.h"
#include "ctl/cli/args.h"
#include "ctl/client/connect.h"
#include "ctl/client/request.h"
#include "ctl/render/output.h"

#include <errno.h>

static bool tmux_is_running(void)
{
    g_autofree char *path = g_build_filename(path_runtime_dir(), "tmux.sock", NULL);
    auto_fd int fd = connect_to_socket(path);
    return fd >= 0;
}

static int report(const struct args *args, bool was_running)
{
    g_autoptr(json_object) result = json_object_new_object();
    json_set_bool(result, "was_running", was_running);
    if (args->json)
        out_json(result);
    else if (!was_running)
        out_hint("The daemon is not running.");
    else if (args_has(args, "all"))
        out_hint("The daemon and its agents have ended.");
    else
        out_hint("The daemon has ended. Agents and jobs go on.");
    return 0;
}

static int run(const struct args *args, struct client *client, GError **error)
{
    client->never_start = true;
    if (!client_connect(client, NULL) && errno == ENOENT) {
        if (args_has(args, "all") && tmux_is_running())
            return fail(error, ERR_UNREACHABLE,
                        "the daemon is not running, but its tmux is; run \"subagentctl list\" to start it, "
                        "then this again");
        return report(args, false);
    }
    json_object *params = args_params(args);
    request_add_environ(params);
    g_autoptr(json_object) result = client_call(client, "daemon.shutdown", params, error);
    if (!result && !client->lost)
        return 1;
    g_clear_error(error);
    /* The connection closes when the daemon has ended. */
    for (json_object *message; !client->lost && client_next(client, 0, NULL, &message, NULL);)
        json_object_put(message);
    return report(args, true);
}

const struct command shutdown_command = {
    .name = "shutdown",
    .synopsis = "[--all]",
    .summary = "End the daemon, and leave agents running",
    .details = "The next command starts a new daemon, which takes them over.",
    .flags = FLAGS({"all", .summary = "Stop every agent, and tmux too", "all"}),
    .examples = EXAMPLES({"Switch to a newly installed version", "subagentctl shutdown && subagentctl list"}),
    .run = run,
};
