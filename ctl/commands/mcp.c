#include "common/duration.h"
#include "ctl/cli/args.h"
#include "ctl/mcp/ancestry.h"
#include "ctl/mcp/server.h"

static int run(const struct args *args, struct client *client, GError **error)
{
    ancestry_restore_environment();
    g_autofree const char **allowed = args_values(args, "allow");
    return !server_run(&(struct policy){allowed, args_number(args, "max-wait", 50 * SECOND)}, error);
}

const struct command mcp_command = {
    .name = "mcp",
    .synopsis = "[FLAG...]",
    .summary = "Serve the Model Context Protocol on stdin and stdout",
    .details =
        "It gives a coding agent tools with which to spawn, await, follow up and stop other agents, and "
        "to run jobs. Approvals, trust, bypass and sudo stay with you, unless you allow them.",
    .flags = FLAGS(
        {"allow", VALUE_TEXT, "WHAT", "Let the agent decide this too", .traits = VALUE_MANY,
         .choices = CHOICES("approve", "trust", "bypass", "sudo")},
        {"max-wait", VALUE_DURATION, "DURATION", "When a wait returns \"still working\"; 50s by default"}),
    .examples =
        EXAMPLES({"Register it with Claude Code", "claude mcp add --scope user subagent -- subagentctl mcp"},
                 {"And with Codex", "codex mcp add subagent -- subagentctl mcp"}),
    .without_json = true,
    .run = run,
};
