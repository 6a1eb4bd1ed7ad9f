#include "ctl/cli/help.h"

#include "ctl/cli/args.h"

static int run(const struct args *args, struct client *client, GError **error)
{
    const struct command *command = args->count ? command_find(args->operands[0], error) : NULL;
    if (command)
        help_print(command);
    else if (!args->count)
        help_print_overview(stdout);
    return 0;
}

const struct command help_command = {
    .name = "help",
    .synopsis = "[COMMAND]",
    .summary = "Explain a command",
    .operands = OPERANDS({"COMMAND", VALUE_COMMAND, VALUE_OPTIONAL}),
    .examples = EXAMPLES({"The flags of spawn", "subagentctl help spawn"}),
    .without_json = true,
    .run = run,
};
