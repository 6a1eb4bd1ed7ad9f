#include "daemon/api/methods.h"

#include "common/text.h"

#include <string.h>

static const struct method *const nouns[] = {
    prompt_methods,  inspect_methods, control_methods, worktree_methods, ref_methods,
    catalog_methods, daemon_methods,  events_methods,  job_methods,
};

const struct field caller_fields[] = {
    {"cwd", FIELD_PATH, "The client's directory, as an absolute path"},
    {"environ", FIELD_STRINGS, "The client's whole environment, as NAME=value; the daemon's own by default"},
    {0},
};

const struct method *methods_find(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(nouns); i++)
        for (const struct method *method = nouns[i]; method->name; method++)
            if (strcmp(method->name, name) == 0)
                return method;
    g_autofree char *shown = text_summary(name, 60);
    fail(error, ERR_METHOD, "no method \"%s\" (see: rpc.discover)", shown);
    return NULL;
}

static json_object *describe_content(const char *name, json_object *schema)
{
    json_object *content = json_object_new_object();
    json_set_str(content, "name", name);
    json_set(content, "schema", schema);
    return content;
}

static json_object *describe_method(const struct method *method)
{
    json_object *params = json_object_new_array();
    g_autoptr(GPtrArray) fields = schema_fields(method->params);
    for (guint i = 0; i < fields->len; i++) {
        const struct field *field = fields->pdata[i];
        json_object *param = describe_content(field->name, schema_describe_field(field));
        json_set_bool(param, "required", field->flags & FIELD_REQUIRED);
        json_object_array_add(params, param);
    }
    json_object *description = json_object_new_object();
    json_set_str(description, "name", method->name);
    json_set_str(description, "summary", method->summary);
    json_set_str(description, "paramStructure", "by-name");
    json_set(description, "params", params);
    json_set(description, "result", describe_content("result", schema_describe(method->result)));
    return description;
}

json_object *methods_describe(void)
{
    json_object *methods = json_object_new_array(), *info = json_object_new_object();
    for (size_t i = 0; i < G_N_ELEMENTS(nouns); i++)
        for (const struct method *method = nouns[i]; method->name; method++)
            json_object_array_add(methods, describe_method(method));
    json_set_str(info, "title", "subagentd");
    json_set_str(info, "version", SUBAGENT_VERSION);
    json_object *document = json_object_new_object();
    json_set_str(document, "openrpc", "1.3.2");
    json_set(document, "info", info);
    json_set(document, "methods", methods);
    return document;
}
