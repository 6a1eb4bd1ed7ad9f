#include "ctl/mcp/tools.h"

#include "common/duration.h"
#include "common/text.h"
#include "ctl/mcp/guard.h"
#include "ctl/mcp/roles.h"

/* Clients give a call a minute. */
#define DAEMON_PATIENCE (55 * SECOND)
#define TIME_TO_REPORT (5 * SECOND)

static const struct tool *const tools[] = {&spawn_tool,  &wait_tool, &send_tool,  &read_tool, &list_tool,
                                           &answer_tool, &stop_tool, &merge_tool, &run_tool};

static json_object *find_named(json_object *list, const char *name)
{
    JSON_EACH (item, list)
        if (json_is(item, "name", name))
            return item;
    return NULL;
}

/* A model could mean seconds by a bare number, so a duration is offered only with its unit. */
static void insist_on_unit(json_object *schema)
{
    g_autofree char *text = g_strconcat(json_str(schema, "description"), ". Like \"90s\" or \"10m\"", NULL);
    json_set_str(schema, "type", "string");
    json_set_str(schema, "description", text);
}

static json_object *describe_input(const struct policy *policy, const struct tool *tool,
                                   json_object *document)
{
    json_object *input = schema_describe(tool->extras ? tool->extras : (const struct field[]){{0}});
    json_object *properties = json_get(input, "properties");
    json_object *params = json_get(find_named(json_get(document, "methods"), tool->method), "params");
    for (const char *const *name = tool->params; *name; name++) {
        json_object *param = find_named(params, *name);
        if (!param || !guard_argument(policy, *name, NULL, NULL))
            continue;
        json_object *schema = NULL;
        json_object_deep_copy(json_get(param, "schema"), &schema, NULL);
        json_object *choices = json_get(schema, "enum");
        for (size_t i = json_count(choices); i--;)
            if (!guard_argument(policy, *name, json_at(choices, i), NULL))
                json_object_array_del_idx(choices, i, 1);
        json_set(properties, *name, schema);
        if (json_flag(param, "required"))
            json_object_array_add(json_get(input, "required"), json_object_new_string(*name));
    }
    if (json_get(properties, "timeout"))
        insist_on_unit(json_get(properties, "timeout"));
    return input;
}

json_object *tools_list(const struct policy *policy, json_object *params, GError **error)
{
    g_auto(client_t) client = {.deadline = client_clock() + DAEMON_PATIENCE};
    g_autoptr(json_object) document = client_ask(&client, "rpc.discover", NULL, error);
    g_autofree char *spawning =
        document ? roles_describe(&client, policy, spawn_tool.description, error) : NULL;
    if (!spawning)
        return NULL;
    json_object *result = json_load("{\"tools\": []}");
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
        const struct tool *tool = tools[i];
        json_object *entry = json_load("{\"annotations\": {}}");
        json_set_str(entry, "name", tool->name);
        json_set_str(entry, "description", tool == &spawn_tool ? spawning : tool->description);
        json_set(entry, "inputSchema", describe_input(policy, tool, document));
        json_set_bool(json_get(entry, "annotations"), "readOnlyHint", tool->only_reads);
        json_object_array_add(json_get(result, "tools"), entry);
    }
    return result;
}

/* Whatever is not one of the offered parameters must be an extra, so no other reaches the daemon. */
static bool sort_arguments(struct tool_call *call, const struct tool *tool, json_object *given,
                           GError **error)
{
    g_autoptr(json_object) none = json_object_new_object();
    json_object *arguments = given ? given : none;
    if (!json_object_is_type(arguments, json_type_object))
        return fail(error, ERR_USAGE, "the arguments are not an object");
    if (json_int(arguments, "timeout"))
        return fail(error, ERR_USAGE, "timeout needs a unit, like \"90s\"");
    json_object_object_foreach (arguments, name, value) {
        bool offered = g_strv_contains(tool->params, name);
        if (offered && value && !guard_argument(call->policy, name, value, error))
            return false;
        if (value)
            json_set(offered ? call->params : call->extras, name, json_object_get(value));
    }
    return schema_check(tool->extras, call->extras, error);
}

static json_object *run(const struct policy *policy, const struct tool *tool, json_object *arguments)
{
    g_autoptr(json_object) params = json_object_new_object();
    g_autoptr(json_object) extras = json_object_new_object();
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    int64_t now = client_clock(), deadline = now + MAX(DAEMON_PATIENCE, policy->patience + TIME_TO_REPORT);
    struct tool_call call = {policy, {.deadline = deadline}, now + policy->patience, params, extras, out};
    if (!sort_arguments(&call, tool, arguments, &error) || !tool->run(&call, &error))
        g_string_append(out, error->message);
    client_close(&call.client);

    g_autofree char *plain = text_plain(out->str, (gssize)out->len);
    json_object *result = json_load("{\"content\": [{\"type\": \"text\"}]}");
    json_set_str(json_at(json_get(result, "content"), 0), "text", plain);
    json_set_bool(result, "isError", error != NULL);
    return result;
}

json_object *tools_call(const struct policy *policy, json_object *params, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
        if (json_is(params, "name", tools[i]->name))
            return run(policy, tools[i], json_get(params, "arguments"));
    fail(error, ERR_USAGE, "no tool %.60s", json_text(json_get(params, "name")));
    return NULL;
}
