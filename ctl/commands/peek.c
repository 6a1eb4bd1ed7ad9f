#include "ctl/cli/args.h"
#include "ctl/client/request.h"
#include "ctl/render/output.h"

static int run(const struct args *args, struct client *client, GError **error)
{
    g_autoptr(json_object) screen = client_ask(client, "agent.peek", request_about(args->operands[0]), error);
    if (!screen)
        return 1;
    if (args->json)
        out_json(screen);
    else
        out_text(json_get(screen, "text"));
    return 0;
}

const struct command peek_command = {
    .name = "peek",
    .synopsis = "REF",
    .summary = "Print what is on an agent's screen",
    .operands = OPERANDS({"REF", VALUE_REF}),
    .examples = EXAMPLES({"See the dialog that blocks it", "subagentctl peek 3f9c"}),
    .run = run,
};
