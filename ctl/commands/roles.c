#include "ctl/cli/args.h"
#include "ctl/client/request.h"
#include "ctl/render/table.h"

static const struct column columns[] = {
    {"ROLE"},
    {"FROM"},
    {"HARNESS", COLUMN_OPTIONAL | COLUMN_SPARE},
    {"PERMISSIONS", COLUMN_OPTIONAL | COLUMN_SPARE},
    {"DESCRIPTION", COLUMN_SHRINKS},
    {0},
};

static void add_role(struct table *table, json_object *role)
{
    const char *problem = json_str(role, "error");
    table_add(table, STYLE_PLAIN, json_str(role, "id"));
    table_add(table, STYLE_PLAIN, json_str(role, "origin"));
    table_add(table, STYLE_PLAIN, json_str(role, "harness"));
    table_add(table, STYLE_PLAIN, json_str(role, "permissions"));
    table_add(table, problem ? STYLE_RED : STYLE_PLAIN,
              problem ? "cannot be used" : json_str(role, "description"));
    if (problem)
        out_complain("%s", problem);
}

static int run(const struct args *args, struct client *client, GError **error)
{
    g_autoptr(json_object) params = json_object_new_object();
    if (!request_add_caller(params, args_value(args, "directory"), error))
        return 1;
    g_autoptr(json_object) result = client_ask(client, "role.list", json_object_get(params), error);
    if (!result)
        return 1;
    if (args->json) {
        out_json(json_get(result, "roles"));
        return 0;
    }
    g_autoptr(table_t) table = table_new(columns);
    JSON_EACH (role, json_get(result, "roles"))
        add_role(table, role);
    table_print(table);
    return 0;
}

const struct command roles_command = {
    .name = "roles",
    .synopsis = "[-C DIR]",
    .summary = "List the roles that can be spawned here",
    .details =
        "A project's roles come first, then yours, then the packaged ones. --json also gives each role's "
        "file and settings.",
    .flags = FLAGS({"directory", VALUE_DIRECTORY, "DIR", "As seen from this directory", .letter = 'C'}),
    .examples = EXAMPLES({"Where each is defined", "subagentctl roles --json | jq -r '.[].path'"}),
    .run = run,
};
