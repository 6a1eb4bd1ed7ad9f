#include "daemon/api/methods.h"

#include "common/text.h"

#include <string.h>

static const struct method *const nouns[] = {
    prompt_methods,  inspect_methods, control_methods, worktree_methods, ref_methods,
    catalog_methods, daemon_methods,  events_methods,  job_methods,      job_list_methods,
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

static json_object *describe_errors(void)
{
    static const struct {
        const char *name;
        enum error_code code;
        const char *meaning;
    } errors[] = {
        {"parse", ERR_PARSE, "The line is not JSON"},
        {"request", ERR_REQUEST, "The line is not a request"},
        {"method", ERR_METHOD, "No such method"},
        {"usage", ERR_USAGE, "A wrong parameter"},
        {"failed", ERR_FAILED, "The system or another program failed"},
        {"config", ERR_CONFIG, "The configuration, a role or a harness is wrong or missing"},
        {"not_found", ERR_NOT_FOUND, "No such agent, job or prompt"},
        {"ambiguous", ERR_AMBIGUOUS, "An ambiguous REF"},
        {"unreachable", ERR_UNREACHABLE, "A host cannot be reached"},
        {"conflict", ERR_CONFLICT, "A merge conflict"},
        {"refused", ERR_REFUSED, "Refused: not in this state, not for this caller, or work would be lost"},
        {"limit", ERR_LIMIT, "Past a limit"},
        {"storage", ERR_STORAGE, "The database cannot be read or written"},
        {"password", ERR_PASSWORD, "sudo needs a password"},
    };
    json_object *all = json_object_new_object();
    for (size_t i = 0; i < G_N_ELEMENTS(errors); i++) {
        json_object *entry = json_object_new_object();
        json_set_int(entry, "code", errors[i].code);
        json_set_str(entry, "message", errors[i].meaning);
        json_set(all, errors[i].name, entry);
    }
    return all;
}

static json_object *describe_components(void)
{
    json_object *components = json_load("{\"schemas\": {}}");
    json_set(json_get(components, "schemas"), "event", events_describe());
    json_set(components, "errors", describe_errors());
    return components;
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
    json_set(document, "components", describe_components());
    return document;
}
