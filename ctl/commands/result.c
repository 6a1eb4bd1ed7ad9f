#include "ctl/cli/outcome.h"

static int run(const struct args *args, struct client *client, GError **error)
{
    json_object *params = args_params(args);
    json_set_str(params, "ref", args->operands[0]);
    json_set_bool(params, "raw", true);
    g_autoptr(json_object) outcome = client_ask(client, "agent.result", params, error);
    return outcome ? outcome_print(args, client, outcome, error) : 1;
}

const struct command result_command = {
    .name = "result",
    .synopsis = "REF [--prompt N]",
    .summary = "Print the answer to an agent's latest prompt",
    .details =
        "Never waits, and never gives an older answer in place of a pending one. Exits as wait does: with "
        "0 only if the prompt is done, and with 124 while it is in progress.",
    .operands = OPERANDS({"REF", VALUE_REF}),
    .flags = FLAGS({"prompt", VALUE_NUMBER, "N", "The answer to this prompt, not the latest", "prompt",
                    .traits = VALUE_FROM_ONE}),
    .examples = EXAMPLES({"The first answer, after follow-ups", "subagentctl result 3f9c --prompt 1"}),
    .run = run,
};
