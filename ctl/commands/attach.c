#include "ctl/cli/args.h"
#include "ctl/client/request.h"
#include "ctl/client/window.h"
#include "ctl/render/output.h"

#include <unistd.h>

static int run(const struct args *args, struct client *client, GError **error)
{
    const char *ref = args->operands[0];
    if (!args->json && isatty(STDIN_FILENO))
        return !window_attach(client, ref, true, error);
    g_autoptr(json_object) result = args->json ? client_ask(client, "agent.attach", request_about(ref), error)
                                               : request_resolve(client, ref, error);
    if (!result)
        return 1;
    if (!args->json)
        return fail(error, ERR_USAGE, "attach needs a terminal; for the screen as text: subagentctl peek %s",
                    ref);
    out_json(result);
    return 0;
}

const struct command attach_command = {
    .name = "attach",
    .synopsis = "REF",
    .summary = "Open an agent's window on this terminal",
    .details = "It works from inside your own tmux too. The window's status line says how to leave, which "
               "leaves the agent running. With --json it prints the tmux command in place of running it.",
    .operands = OPERANDS({"REF", VALUE_REF}),
    .examples = EXAMPLES({"Take over by hand", "subagentctl attach 3f9c"}),
    .run = run,
};
