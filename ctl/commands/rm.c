#include "ctl/cli/refs.h"

static int run(const struct args *args, struct client *client, GError **error)
{
    return refs_run(args, client, &(struct action){"remove", "Removed", .removes = true}, error);
}

const struct command rm_command = {
    .name = "rm",
    .synopsis = "REF... [--force]\n--group GROUP [--force]",
    .summary = "Forget agents or jobs, with their files",
    .details =
        "Refuses one that is still at work or has unmerged changes. With --force it is stopped, and its "
        "changes are first saved under refs/subagent/rescue/.",
    .operands = REFS_OPERANDS,
    .flags = FLAGS(REFS_GROUP_FLAG, {"force", .summary = "Even if it is at work or unmerged", "force", 'f'}),
    .examples =
        EXAMPLES({"All that failed", "subagentctl list -aq --state failed | xargs -r subagentctl rm"}),
    .run = run,
};
