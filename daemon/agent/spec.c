#include "daemon/agent/spec.h"

#include "common/env.h"
#include "common/text.h"
#include "daemon/agent/guard.h"
#include "daemon/agent/planner.h"
#include "daemon/config/config.h"
#include "daemon/config/home.h"
#include "daemon/config/roles.h"
#include "daemon/harness/registry.h"

#include <string.h>

enum {

    SLUG_LENGTH = 20,
    SUMMARY_LENGTH = 80,
    MAX_DESCRIPTION = 1000,
};

enum source planner_source(const struct planner *planner, const char *key)
{
    enum source source = FROM_FLAG;
    while (source < FROM_NOWHERE && !json_get(planner->layers[source], key))
        source++;
    return source;
}

void planner_warn(struct planner *planner, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *warning = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_object_array_add(planner->plan->warnings, json_object_new_string(warning));
}

static bool blame_role(const struct role *role, GError **error)
{
    g_autofree char *shown = home_abbreviate(role->path);
    g_prefix_error(error, "%s: ", shown);
    return false;
}

static bool check_role(const struct role *role, GError **error)
{
    return !role->error || fail(error, ERR_CONFIG, "%s", role->error->message);
}

static const struct harness *usual_harness(const struct planner *planner, GError **error)
{
    const char *id = json_str(config(), "harness");
    if (!id)
        return harness_default(planner->plan->env, json_str(planner->params, "cwd"), error);
    const struct harness *harness = harness_find(id, error);
    if (!harness)
        g_prefix_error(error, "config.yaml: ");
    return harness;
}

/* Settings under a misspelt name would be skipped in silence, and they may be restrictions. */
static bool check_configured_names(const struct harness *harness, GError **error)
{
    json_object_object_foreach (json_get(config(), "harnesses"), id, entry) {
        if (json_object_object_length(entry) && strcmp(id, harness->id) != 0 &&
            text_nearest(id, CHOICES(harness->id)) && !harness_find(id, error)) {
            g_prefix_error(error, "config.yaml: harnesses: ");
            return false;
        }
    }
    return true;
}

static bool choose_harness(struct planner *planner, GError **error)
{
    enum source source = planner_source(planner, "harness");
    planner->harness = source <= FROM_ROLE ? harness_find(json_str(planner->layers[source], "harness"), error)
                                           : usual_harness(planner, error);
    if (!planner->harness)
        return source == FROM_ROLE ? blame_role(planner->role, error) : false;
    planner->layers[FROM_HARNESS_CONFIG] = config_harness(planner->harness->id);
    return check_configured_names(planner->harness, error);
}

static const char *configured_permissions(const struct harness *harness)
{
    const char *mode = harness ? json_str(config_harness(harness->id), "permissions") : NULL;
    return mode ? mode : json_str(config(), "permissions");
}

static bool distrust_project(struct planner *planner, GError **error)
{
    struct role *role = planner->role;
    if (role->origin != ORIGIN_PROJECT)
        return true;
    g_autoptr(role_t) hidden = roles_find(role->id, NULL, NULL);
    if (hidden && !check_role(hidden, error))
        return false;
    const struct harness *harness = planner->harness;
    const struct harness *usual =
        planner_source(planner, "harness") == FROM_ROLE ? usual_harness(planner, NULL) : harness;
    const struct project_role claim = {
        .settings = role->settings,
        .hidden = hidden ? hidden->settings : NULL,
        .flags = planner->params,
        .configured = configured_permissions(harness),
        .configured_usually = configured_permissions(usual),
        .reserved_harness = harness->manifest || (harness->trusts_any_folder && harness != usual),
        .other_harness = harness != usual,
    };
    return guard_project_role(&claim, error) || blame_role(role, error);
}

/* A role that was written for one program may name its model as only that program does. */
static void settle_model_alias(struct planner *planner)
{
    const struct role *role = planner->role;
    if (planner_source(planner, "model") != FROM_ROLE)
        return;
    g_autofree char *model = g_ascii_strdown(json_str(role->settings, "model"), -1);
    const struct harness *owner = harness_of_alias(model), *harness = planner->harness;
    if (!owner)
        return;
    if (owner == harness || harness->manifest) {
        json_set_str(role->settings, "model", model);
        return;
    }
    planner_warn(planner, "role %s: model \"%s\" is %s's name, so %s uses its own default", role->id, model,
                 owner->id, harness->id);
    json_object_object_del(role->settings, "model");
}

static void merge_layers(struct planner *planner)
{
    g_autoptr(GPtrArray) fields = schema_fields(setting_fields);
    for (guint i = 0; i < fields->len; i++) {
        const struct field *field = fields->pdata[i];
        enum source source = planner_source(planner, field->name);
        if (source != FROM_NOWHERE && field->type != FIELD_ENV)
            json_set(planner->spec, field->name,
                     json_object_get(json_get(planner->layers[source], field->name)));
    }
    for (int source = FROM_HARNESS_CONFIG; source >= FROM_FLAG; source--) {
        g_auto(GStrv) changes = json_to_strv(json_get(planner->layers[source], "env"));
        planner->plan->env = env_apply(planner->plan->env, changes);
    }
}

static void set_default(json_object *spec, const char *key, const char *value)
{
    if (!json_get(spec, key))
        json_set_str(spec, key, value);
}

static void fill_in(struct planner *planner)
{
    json_object *spec = planner->spec;
    const char *prompt = json_str(planner->params, "prompt"), *given = json_str(spec, "description");
    g_autofree char *slug = text_slug(prompt ? prompt : "", SLUG_LENGTH);
    g_autofree char *role_slug = text_slug(planner->role->id, SLUG_LENGTH);
    g_autofree char *description =
        given ? text_summary(given, MAX_DESCRIPTION) : text_summary(prompt ? prompt : "", SUMMARY_LENGTH);
    set_default(spec, "name", *slug ? slug : *role_slug ? role_slug : "agent");
    json_set_str(spec, "description", description);
    set_default(spec, "restart", "transient");
    set_default(spec, "backend", "tmux");
    set_default(spec, "on_blocked", "wait");
    json_set_str(spec, "role", planner->role->id);
    json_set_str(spec, "harness", planner->harness->id);
    if (planner->harness->manifest)
        json_set(spec, "manifest", json_object_get(planner->harness->manifest));
    if (!json_count(json_get(spec, "stop_keys")))
        json_object_object_del(spec, "stop_keys");
}

static bool limit_child(struct planner *planner, json_object *parent, GError **error)
{
    const struct harness *harness = parent ? harness_of(parent) : NULL;
    return !harness || guard_child(planner->spec, planner_source(planner, "permissions") <= FROM_ROLE, parent,
                                   harness->abilities, error);
}

bool plan_make(struct plan *plan, json_object *params, json_object *parent, GError **error)
{
    const char *cwd = json_str(params, "cwd");
    *plan = (struct plan){
        .spec = json_object_new_object(),
        .env = env_of_client(json_get(params, "environ")),
        .warnings = json_object_new_array(),
    };
    g_autoptr(role_t) role = roles_find(json_str(params, "role"), cwd, error);
    if (!role || !check_role(role, error))
        return false;
    JSON_EACH (warning, role->warnings)
        json_object_array_add(plan->warnings, json_object_get(warning));

    struct planner planner = {
        plan,
        params,
        plan->spec,
        role,
        .layers = {[FROM_FLAG] = params, [FROM_ROLE] = role->settings, [FROM_CONFIG] = config()},
    };
    if (!choose_harness(&planner, error) || !distrust_project(&planner, error))
        return false;
    settle_model_alias(&planner);
    merge_layers(&planner);
    if (!vet_words(plan->spec, error) || !limit_child(&planner, parent, error) ||
        !vet_abilities(&planner, error) || !vet_worktree(&planner, error) ||
        !vet_extensions(&planner, error) || !vet_config_dir(&planner, error))
        return false;
    json_object *command = harness_command(planner.harness, plan->env, cwd, error);
    if (!command)
        return false;
    json_set(plan->spec, "command", command);
    fill_in(&planner);
    if (planner.harness->role != ROLE_NONE)
        plan->instructions = g_steal_pointer(&role->instructions);
    return true;
}

void plan_clear(struct plan *plan)
{
    json_object_put(plan->spec);
    g_free(plan->instructions);
    g_strfreev(plan->env);
    json_object_put(plan->warnings);
    *plan = (struct plan){0};
}
