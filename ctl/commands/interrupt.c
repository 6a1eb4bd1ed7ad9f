#include "ctl/cli/refs.h"

static int run(const struct args *args, struct client *client, GError **error)
{
    return refs_run(args, client, &(struct action){"interrupt", "Interrupted", .agents_only = true}, error);
}

const struct command interrupt_command = {
    .name = "interrupt",
    .synopsis = "REF...\n--group GROUP",
    .summary = "End the current prompt, and keep the agent open",
    .operands = REFS_OPERANDS,
    .flags = FLAGS(REFS_GROUP_FLAG),
    .examples = EXAMPLES({"As if you pressed Esc in its window", "subagentctl interrupt 3f9c"}),
    .run = run,
};
