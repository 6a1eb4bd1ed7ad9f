#include "common/duration.h"
#include "ctl/cli/args.h"
#include "ctl/client/request.h"
#include "ctl/render/format.h"
#include "ctl/render/table.h"

static void print_rescues(json_object *rescues)
{
    static const struct column columns[] = {{"ID"}, {"NAME", COLUMN_SHRINKS}, {"AGE"}, {0}};
    if (!json_count(rescues)) {
        out_hint("this repository has no rescued work");
        return;
    }
    g_autoptr(table_t) table = table_new(columns);
    JSON_EACH (rescue, rescues) {
        table_add(table, STYLE_PLAIN, format_id(json_str(rescue, "id")).text);
        table_add(table, STYLE_PLAIN, json_str(rescue, "name"));
        table_add(table, STYLE_DIM, format_age(now_ms() - json_int(rescue, "time")).text);
    }
    table_print(table);
}

static int run(const struct args *args, struct client *client, GError **error)
{
    if (!args->count && args_has(args, "branch"))
        return args_misused(args, error, "--branch needs the ID to restore");
    g_autoptr(json_object) params = args_params(args);
    if (args->count)
        json_set_str(params, "id", args->operands[0]);
    if (!request_add_caller(params, NULL, error))
        return 1;
    g_autoptr(json_object) result =
        args->count ? request_once(client, "rescue.restore", g_steal_pointer(&params), error)
                    : client_ask(client, "rescue.list", g_steal_pointer(&params), error);
    if (!result)
        return 1;
    if (args->json) {
        out_json(args->count ? result : json_get(result, "rescues"));
    } else if (!args->count) {
        print_rescues(json_get(result, "rescues"));
    } else {
        puts(json_str(result, "branch"));
        out_hint("look at it with git switch, or take it with git merge");
        if (json_str(result, "note"))
            out_complain("%s", json_str(result, "note"));
    }
    return 0;
}

const struct command restore_command = {
    .name = "restore",
    .synopsis = "[ID] [--branch BRANCH]",
    .summary = "Get back work that rm --force saved",
    .details =
        "Makes a branch of the agent's commits, with one more for its uncommitted files, and prints the "
        "branch's name. Without an ID, lists what can be restored.\n"
        "Run it in the repository, which is where the work is kept: under refs/subagent/rescue/.",
    .operands = OPERANDS({"ID", VALUE_TEXT, VALUE_OPTIONAL}),
    .flags = FLAGS({"branch", VALUE_TEXT, "BRANCH", "The branch to make; rescued/NAME by default", "branch"}),
    .examples = EXAMPLES({"Undo a forced removal", "subagentctl restore 3f9c"}),
    .run = run,
};
