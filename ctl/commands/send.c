#include "ctl/cli/prompt.h"
#include "ctl/cli/waiting.h"
#include "ctl/client/request.h"
#include "ctl/render/output.h"

#include <inttypes.h>

static int run(const struct args *args, struct client *client, GError **error)
{
    g_autoptr(json_object) params = args_params(args);
    json_set_str(params, "ref", args->operands[0]);
    request_add_environ(params);
    if (!prompt_read(args, params, error))
        return 1;
    g_autoptr(json_object) queued = prompt_submit(client, "agent.send", params, error);
    if (!queued)
        return 1;
    if (args_has(args, "wait"))
        return waiting_for_started(args, client, "agent", queued, error);
    if (args->json)
        out_json(queued);
    else
        printf("%" PRId64 "\n", json_int(queued, "prompt"));
    return 0;
}

const struct command send_command = {
    .name = "send",
    .synopsis = "REF PROMPT [FLAG...]\nREF -f FILE [FLAG...]\nREF - [FLAG...]",
    .summary = "Queue an agent's next prompt, and print its number",
    .details =
        "The prompt is delivered when those before it have ended. An agent whose program has closed is "
        "resumed, with its history.",
    .operands = OPERANDS({"REF", VALUE_REF}, {"PROMPT", VALUE_TEXT, VALUE_OPTIONAL}),
    .flags = FLAGS(PROMPT_FLAGS, {"interrupt", .summary = "End the current prompt first", "interrupt"}),
    .examples = EXAMPLES({"Follow up", "subagentctl send 3f9c \"Cover the time-out path too\" --wait"},
                         {"Change course", "subagentctl send 3f9c --interrupt \"Leave the schema alone\""}),
    .run = run,
};
