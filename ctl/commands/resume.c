#include "ctl/cli/refs.h"
#include "ctl/render/output.h"

static int run(const struct args *args, struct client *client, GError **error)
{
    static const struct action resume = {"resume", "Resumed", .agents_only = true};
    if (!args_has(args, "lost"))
        return refs_run(args, client, &resume, error);
    if (args->count)
        return args_misused(args, error, "give either REFs or --lost, not both");

    json_object *params = json_object_new_object();
    json_set_bool(params, "all", true);
    json_set_str(params, "state", "lost");
    json_set_str(params, "group", args_value(args, "group"));
    g_autofree char *listing = client_list(client, "agent", params, NULL, error);
    g_autoptr(json_object) lost = json_load(listing);
    if (!lost)
        return 1;
    if (!json_count(lost))
        out_hint("No agent is lost.");
    JSON_EACH (agent, lost)
        json_set_str(agent, "kind", "agent");
    return refs_apply(args, client, lost, &resume, error);
}

const struct command resume_command = {
    .name = "resume",
    .synopsis = "REF...\n--group GROUP\n--lost",
    .summary = "Reopen a conversation, and ask the agent to continue",
    .details = "The program starts with your present environment.",
    .operands = REFS_OPERANDS,
    .flags = FLAGS(REFS_GROUP_FLAG, {"lost", .summary = "Every lost agent"}),
    .examples = EXAMPLES({"After a reboot", "subagentctl resume --lost"}),
    .run = run,
};
