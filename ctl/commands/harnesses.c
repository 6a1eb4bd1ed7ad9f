#include "ctl/cli/args.h"
#include "ctl/client/request.h"
#include "ctl/client/versions.h"
#include "ctl/render/table.h"

#include <string.h>

static const struct column columns[] = {
    {"HARNESS"},
    {"STATUS"},
    {"INSTALLED"},
    {"TESTED"},
    {"ROLE"},
    {"SENTINEL", COLUMN_SHRINKS},
    {"ABILITIES", COLUMN_SHRINKS | COLUMN_SPARE},
    {0},
};

static const char *problem_of(json_object *harness)
{
    return json_str(harness, json_str(harness, "error") ? "error" : "version_error");
}

static bool is_absent(json_object *harness)
{
    return json_is(harness, "origin", "built-in") && !json_str(harness, "program");
}

static const char *status_of(json_object *harness, enum style *style)
{
    bool experimental = json_str(harness, "experimental");
    *style = is_absent(harness)    ? STYLE_DIM
             : problem_of(harness) ? STYLE_RED
             : experimental        ? STYLE_YELLOW
                                   : STYLE_GREEN;
    if (problem_of(harness))
        return is_absent(harness) ? "not installed" : "cannot run";
    return json_flag(harness, "default") ? "default" : "ready";
}

static char *title_of(json_object *harness)
{
    const char *sigil = json_str(harness, "sigil");
    return g_strconcat(sigil ? sigil : " ", " ", json_str(harness, "id"),
                       json_str(harness, "experimental") ? " (experimental)" : "", NULL);
}

static char *abilities_of(json_object *harness)
{
    g_auto(GStrv) words = json_to_strv(json_get(harness, "abilities"));
    return g_strjoinv(" ", words);
}

static void print_table(json_object *harnesses)
{
    g_autoptr(table_t) table = table_new(columns);
    JSON_EACH (harness, harnesses) {
        enum style style;
        const char *status = status_of(harness, &style), *installed = json_str(harness, "installed_version");
        g_autofree char *title = title_of(harness), *abilities = abilities_of(harness);
        table_add_coloured(table, json_str(harness, "color"), title);
        table_add(table, style, status);
        table_add(table,
                  json_is(harness, "tested_version", installed ? installed : "") ? STYLE_PLAIN : STYLE_YELLOW,
                  installed);
        table_add(table, STYLE_PLAIN, json_str(harness, "tested_version"));
        table_add(table, STYLE_PLAIN, json_str(harness, "role"));
        table_add(table, STYLE_PLAIN, json_str(harness, "sentinel"));
        table_add(table, STYLE_DIM, abilities);
        if (problem_of(harness) && !is_absent(harness))
            out_complain("%s", problem_of(harness));
    }
    table_print(table);
    out_hint("one in full: subagentctl harnesses ID");
}

static void print_in_full(json_object *harness)
{
    static const char *const fields[][2] = {
        {"harness", "id"},
        {"description", "description"},
        {"experimental", "experimental"},
        {"sigil", "sigil"},
        {"colour", "color"},
        {"manifest", "path"},
        {"program", "program"},
        {"installed", "installed_version"},
        {"tested", "tested_version"},
        {"sentinel", "sentinel"},
        {"role", "role"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        table_print_field(fields[i][0], STYLE_PLAIN, json_str(harness, fields[i][1]));
    g_autofree char *abilities = abilities_of(harness);
    enum style style;
    const char *status = status_of(harness, &style);
    table_print_field("abilities", STYLE_PLAIN, abilities);
    table_print_field("status", style, status);
    table_print_field("problem", STYLE_PLAIN, problem_of(harness));
}

static int run(const struct args *args, struct client *client, GError **error)
{
    const char *id = args->operands[0];
    g_autoptr(json_object) params = json_object_new_object();
    if (!request_add_caller(params, NULL, error))
        return 1;
    g_autoptr(json_object) result = client_ask(client, "harness.list", json_object_get(params), error);
    if (!result)
        return 1;
    g_autoptr(json_object) harnesses = json_object_new_array();
    JSON_EACH (harness, json_get(result, "harnesses"))
        if (!id || g_ascii_strcasecmp(id, json_str(harness, "id")) == 0)
            json_object_array_add(harnesses, json_object_get(harness));
    if (id && !json_count(harnesses))
        return args_misused(args, error, "no harness \"%s\"", id);

    versions_add(harnesses);
    if (args->json)
        out_json(harnesses);
    else if (id)
        print_in_full(json_at(harnesses, 0));
    else
        print_table(harnesses);
    return 0;
}

const struct command harnesses_command = {
    .name = "harnesses",
    .synopsis = "[ID]",
    .summary = "List the coding programs, and whether each can run",
    .details = "Programs are looked for on your PATH, and asked for their versions. ROLE is how a role's "
               "instructions reach the program, and SENTINEL what marks the end of a prompt.",
    .operands = OPERANDS({"ID", VALUE_HARNESS, VALUE_OPTIONAL}),
    .examples = EXAMPLES({"Which one a spawn gets by default", "subagentctl harnesses"},
                         {"All that one of them can do", "subagentctl harnesses codex"}),
    .run = run,
};
