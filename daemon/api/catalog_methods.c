/* Methods that tell which roles and harnesses are defined, where, and whether they can run. */
#include "daemon/api/methods.h"

#include "common/env.h"
#include "common/paths.h"
#include "daemon/config/config.h"
#include "daemon/config/roles.h"
#include "daemon/harness/abilities.h"
#include "daemon/harness/registry.h"

#include <string.h>

static const char *const origins[] = {
    [ORIGIN_PROJECT] = "project", [ORIGIN_USER] = "user", [ORIGIN_PACKAGED] = "packaged", NULL};
static const char *const role_deliveries[] = {
    [ROLE_NATIVE] = "native", [ROLE_PREFIX] = "prefix", [ROLE_NONE] = "none", NULL};

static void reply_list(struct call *call, const char *key, json_object *list)
{
    json_object *result = json_object_new_object();
    json_set(result, key, list);
    call_reply(call, result);
}

static json_object *describe_role(const struct role *role)
{
    json_object *entry = json_object_new_object();
    json_set_str(entry, "id", role->id);
    json_set_str(entry, "description", role->description ? role->description : "");
    json_set_str(entry, "origin", origins[role->origin]);
    json_set_str(entry, "path", role->path);
    json_set_str(entry, "error", role->error ? role->error->message : NULL);
    json_set(entry, "warnings", json_object_get(role->warnings));
    json_object_object_foreach (role->settings, key, value) {
        /* An environment may hold secrets. */
        if (!role->error && strcmp(key, "env") != 0)
            json_set(entry, key, json_object_get(value));
    }
    return entry;
}

json_object *catalog_roles(const char *cwd)
{
    g_autoptr(GPtrArray) roles = roles_list(cwd);
    json_object *list = json_object_new_array();
    for (guint i = 0; i < roles->len; i++)
        json_object_array_add(list, describe_role(roles->pdata[i]));
    return list;
}

static void list_roles(struct call *call, json_object *params)
{
    reply_list(call, "roles", catalog_roles(json_str(params, "cwd")));
}

static json_object *describe_harness(const char *id, char *const *env, const char *cwd, const char *usual)
{
    static const struct harness broken = {.role = ROLE_NONE};
    g_autoptr(GError) error = NULL;
    const struct harness *found = harness_find(id, &error), *harness = found ? found : &broken;
    g_autoptr(json_object) command = found ? harness_command(found, env, cwd, &error) : NULL;
    g_autofree char *path = harness_path(id);
    bool users = path && g_str_has_prefix(path, path_config_dir());

    json_object *entry = json_object_new_object();
    json_set_str(entry, "id", id);
    json_set_str(entry, "description", json_str(harness->manifest, "description"));
    json_set_str(entry, "sigil", harness->sigil);
    json_set_str(entry, "color", harness->color);
    json_set(entry, "program", json_object_get(json_at(command, 0)));
    json_set(entry, "command", json_object_get(command));
    json_set_bool(entry, "default", g_strcmp0(id, usual) == 0);
    json_set_str(entry, "tested_version", harness->tested_version);
    json_set_str(entry, "experimental", harness->experimental);
    json_set_str(entry, "sentinel", harness->sentinel);
    json_set_str(entry, "role", role_deliveries[harness->role]);
    json_set(entry, "abilities", abilities_describe(harness->abilities));
    json_set_str(entry, "origin", users ? "user" : path ? "packaged" : "built-in");
    json_set_str(entry, "path", path);
    json_set_str(entry, "error", error ? error->message : NULL);
    return entry;
}

json_object *catalog_harnesses(char *const *env, const char *cwd)
{
    g_auto(GStrv) ids = harness_ids();
    const char *usual = json_str(config(), "harness");
    cwd = cwd && g_path_is_absolute(cwd) ? cwd : "/";
    const struct harness *harness = usual ? harness_find(usual, NULL) : harness_default(env, cwd, NULL);
    usual = harness ? harness->id : NULL;

    json_object *list = json_object_new_array();
    for (char **id = ids; *id; id++)
        json_object_array_add(list, describe_harness(*id, env, cwd, usual));
    return list;
}

static void list_harnesses(struct call *call, json_object *params)
{
    g_auto(GStrv) env = env_of_client(json_get(params, "environ"));
    reply_list(call, "harnesses", catalog_harnesses(env, json_str(params, "cwd")));
}

static const struct field role_entry[] = {
    {"id", FIELD_STRING, "The name to spawn it by", FIELD_REQUIRED},
    {"origin", FIELD_STRING, "A project's role is not trusted", FIELD_REQUIRED, origins},
    {"path", FIELD_PATH, NULL, FIELD_REQUIRED},
    {"error", FIELD_STRING, "Why it cannot be used", FIELD_NULLABLE},
    {"warnings", FIELD_STRINGS, NULL, FIELD_REQUIRED},
    {"", FIELD_INCLUDE, .members = role_settings},
    {0},
};

static const struct field harness_entry[] = {
    {"id", FIELD_STRING, NULL, FIELD_REQUIRED},
    {"description", FIELD_STRING, NULL, FIELD_NULLABLE},
    {"sigil", FIELD_STRING, NULL, FIELD_NULLABLE},
    {"color", FIELD_STRING, "As #rrggbb", FIELD_NULLABLE},
    {"program", FIELD_PATH, "Where its program is, if that is installed", FIELD_NULLABLE},
    {"command", FIELD_STRINGS, "The program, and the arguments that are configured for it", FIELD_NULLABLE},
    {"default", FIELD_BOOL, "Whether a spawn that names no harness gets this one", FIELD_REQUIRED},
    {"tested_version", FIELD_STRING, NULL, FIELD_NULLABLE},
    {"experimental", FIELD_STRING, "What is unverified, if much is", FIELD_NULLABLE},
    {"sentinel", FIELD_STRING, "What marks the end of a prompt", FIELD_NULLABLE},
    {"role", FIELD_STRING, "How a role's instructions reach the program", FIELD_REQUIRED, role_deliveries},
    {"abilities", FIELD_STRINGS, "The settings and permission modes that it can honour", FIELD_REQUIRED},
    {"origin", FIELD_STRING, NULL, FIELD_REQUIRED, CHOICES("built-in", "user", "packaged")},
    {"path", FIELD_PATH, "Its manifest", FIELD_NULLABLE},
    {"error", FIELD_STRING, "Why it cannot run", FIELD_NULLABLE},
    {0},
};

const struct method catalog_methods[] = {
    {"role.list", "Lists the roles that can be spawned from a directory", list_roles, caller_fields,
     (const struct field[]){
         {"roles", FIELD_ARRAY, NULL, FIELD_REQUIRED, .members = role_entry},
         {0},
     }},
    {"harness.list", "Lists the harnesses, and whether their programs are installed", list_harnesses,
     caller_fields,
     (const struct field[]){
         {"harnesses", FIELD_ARRAY, NULL, FIELD_REQUIRED, .members = harness_entry},
         {0},
     }},
    {0},
};
