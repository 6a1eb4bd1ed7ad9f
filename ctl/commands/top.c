#include "common/paths.h"
#include "ctl/cli/args.h"

#include <unistd.h>

static int run(const struct args *args, struct client *client, GError **error)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return fail(error, ERR_USAGE, "top needs a terminal; for the same as text: subagentctl list");
    g_autofree char *program = path_helper("dashboard");
    execl(program, program, args_has(args, "all") ? "--all" : NULL, NULL);
    return fail_errno(error, "cannot run %s", program);
}

const struct command top_command = {
    .name = "top",
    .synopsis = "[--all]",
    .summary = "Watch and steer agents and jobs on a live dashboard",
    .details =
        "Those that need you come first. Press ? for the keys, and q to quit, which leaves them running.",
    .flags = FLAGS({"all", .summary = "Older ones too", .letter = 'a'}),
    .examples = EXAMPLES({"In a popup of your own tmux", "tmux popup -E -w 90% -h 90% subagentctl top"}),
    .without_json = true,
    .run = run,
};
