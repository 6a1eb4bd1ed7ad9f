#include "ctl/cli/args.h"
#include "ctl/client/request.h"
#include "ctl/render/output.h"

static int run(const struct args *args, struct client *client, GError **error)
{
    bool keys = args_has(args, "keys");
    if (!keys && args->count > 2)
        return args_misused(args, error, "unexpected argument \"%s\"; put the answer in quotes",
                            args->operands[2]);
    json_object *params = args_params(args);
    json_set_str(params, "ref", args->operands[0]);
    request_add_environ(params);
    if (keys)
        json_set(params, "keys", json_from_strv(args->operands + 1));
    else
        json_set_str(params, "answer", args->operands[1]);
    g_autoptr(json_object) result = request_once(client, "agent.answer", params, error);
    if (result && args->json)
        out_json(result);
    return !result;
}

const struct command answer_command = {
    .name = "answer",
    .synopsis = "REF allow|deny|TEXT [--request ID]\nREF --keys KEY... [--request ID]",
    .summary = "Answer what a blocked agent is asking",
    .details = "\"subagentctl status REF\" shows the request and its id.",
    .operands =
        OPERANDS({"REF", VALUE_REF}, {"ANSWER", VALUE_TEXT, VALUE_MANY, .usual = CHOICES("allow", "deny")}),
    .flags = FLAGS({"request", VALUE_TEXT, "ID", "Only if this is still the pending request", "request"},
                   {"keys", .summary = "Press keys, named as tmux does, in any other dialog"}),
    .examples = EXAMPLES({"Grant a permission", "subagentctl answer 3f9c allow"},
                         {"Answer a question", "subagentctl answer 3f9c \"Use PostgreSQL\""},
                         {"Choose a menu's second entry", "subagentctl answer 3f9c --keys Down Enter"}),
    .run = run,
};
