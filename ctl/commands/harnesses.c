#include "ctl/cli/catalog.h"

#include <string.h>

static const struct column columns[] = {
    {"HARNESS"},
    {"FROM"},
    {"STATUS"},
    {"PROGRAM", COLUMN_SHRINKS | COLUMN_OPTIONAL},
    {"DESCRIPTION", COLUMN_SHRINKS},
    {0},
};

static void add_harness(struct table *table, json_object *harness)
{
    const char *problem = json_str(harness, "error");
    g_autofree char *prefix = g_strdup_printf("harness %s: ", json_str(harness, "id"));
    if (problem && g_str_has_prefix(problem, prefix))
        problem += strlen(prefix);
    table_add(table, STYLE_PLAIN, json_str(harness, "id"));
    table_add(table, STYLE_PLAIN, json_str(harness, "origin"));
    if (problem)
        table_add(table, STYLE_YELLOW, "cannot run");
    else
        table_add(table, STYLE_GREEN, json_flag(harness, "default") ? "default" : "ready");
    table_add(table, STYLE_PLAIN, json_str(harness, "program"));
    table_add(table, problem ? STYLE_DIM : STYLE_PLAIN, problem ? problem : json_str(harness, "description"));
}

static int run(const struct args *args, struct client *client, GError **error)
{
    return catalog_print(args, client, "harness.list", "harnesses", columns, add_harness, error);
}

const struct command harnesses_command = {
    .name = "harnesses",
    .summary = "List the coding programs, and whether each can run",
    .details = "Programs are looked for on your PATH.",
    .examples = EXAMPLES({"Which one a spawn gets by default", "subagentctl harnesses"}),
    .run = run,
};
