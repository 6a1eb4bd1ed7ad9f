#include "ctl/cli/args.h"
#include "ctl/client/request.h"
#include "ctl/render/format.h"

static int run(const struct args *args, struct client *client, GError **error)
{
    json_object *params = args_params(args);
    request_add_environ(params);
    g_autoptr(json_object) result = client_ask(client, "daemon.gc", params, error);
    if (!result)
        return 1;
    if (args->json) {
        out_json(result);
        return 0;
    }
    JSON_EACH (id, json_get(result, "removed"))
        printf("%s %s\n", args_has(args, "dry-run") ? "would remove" : "removed",
               format_id(json_object_get_string(id)).text);
    JSON_EACH (kept, json_get(result, "kept"))
        out_complain("keeping %s: %s", format_id(json_str(kept, "id")).text, json_str(kept, "reason"));
    if (!json_count(json_get(result, "removed")))
        out_hint("Nothing to remove.");
    return 0;
}

const struct command gc_command = {
    .name = "gc",
    .synopsis = "[--dry-run]",
    .summary = "Forget what ended longer ago than the retention",
    .details = "Unmerged work is always kept.",
    .flags = FLAGS({"dry-run", .summary = "Only say what would go", "dry_run", 'n'}),
    .examples = EXAMPLES({"See what would go", "subagentctl gc --dry-run"}),
    .run = run,
};
