#include "ctl/cli/refs.h"

static int run(const struct args *args, struct client *client, GError **error)
{
    return refs_run(args, client, &(struct action){"stop", "Stopped"}, error);
}

const struct command stop_command = {
    .name = "stop",
    .synopsis = "REF... [FLAG...]\n--group GROUP [FLAG...]",
    .summary = "End agents or jobs, and everything that they started",
    .details = "Returns once the processes are gone. The conversation and the changes stay, for resume or "
               "send.\nA job gets only the one signal, and two seconds to end before that is reported.",
    .operands = REFS_OPERANDS,
    .flags = FLAGS(REFS_GROUP_FLAG,
                   {"signal", VALUE_TEXT, "SIGNAL", "The first signal to send", "signal",
                    .choices = CHOICES("TERM", "KILL")},
                   {"tree", .summary = "Also stop the agents that it spawned", "tree"}),
    .examples = EXAMPLES({"An agent and its children", "subagentctl stop 3f9c --tree"},
                         {"A whole group", "subagentctl stop --group review"}),
    .run = run,
};
