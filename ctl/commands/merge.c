#include "ctl/cli/args.h"
#include "ctl/client/request.h"
#include "ctl/render/output.h"

static int run(const struct args *args, struct client *client, GError **error)
{
    g_autoptr(json_object) params = args_params(args);
    json_set_str(params, "ref", args->operands[0]);
    if (!request_add_caller(params, NULL, error))
        return 1;
    g_autoptr(json_object) merged = request_once(client, "agent.merge", g_steal_pointer(&params), error);
    if (!merged)
        return 1;
    if (args->json)
        out_json(merged);
    else if (json_str(merged, "commit"))
        printf("Merged into %s as %.8s: %s\n", json_str(merged, "into"), json_str(merged, "commit"),
               *json_str(merged, "summary") ? json_str(merged, "summary") : "no file changed");
    else
        printf("Nothing to merge into %s\n", json_str(merged, "into"));
    if (!args->json && json_str(merged, "note"))
        out_complain("%s", json_str(merged, "note"));
    return 0;
}

const struct command merge_command = {
    .name = "merge",
    .synopsis = "REF [--squash] [-m MESSAGE] [--no-verify]",
    .summary = "Bring an agent's changes into the current branch",
    .details =
        "Its commits are merged, with one more for any files that it left uncommitted. Your unrelated "
        "edits stay as they are. Then the agent is closed, and its worktree and branch are removed unless "
        "they hold something else.\n"
        "A conflict lists the paths, changes nothing, and exits 8.",
    .operands = OPERANDS({"REF", VALUE_REF}),
    .flags = FLAGS({"squash", VALUE_NONE, NULL, "Make it all one commit", "squash"},
                   {"message", VALUE_TEXT, "MESSAGE",
                    "For the commits that this makes, in place of the description", "message", 'm'},
                   {"no-verify", VALUE_NONE, NULL, "Skip the pre-commit and commit-msg hooks", "no_verify"}),
    .examples = EXAMPLES({"Take the work as a single commit", "subagentctl merge --squash 3f9c"}),
    .run = run,
};
