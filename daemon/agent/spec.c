#include "daemon/agent/spec.h"

#include "common/env.h"
#include "common/paths.h"
#include "common/text.h"
#include "daemon/agent/guard.h"
#include "daemon/config/config.h"
#include "daemon/config/document.h"
#include "daemon/config/roles.h"
#include "daemon/harness/abilities.h"
#include "daemon/harness/registry.h"

#include <string.h>

enum {
    MAX_NAME = 100,
    MAX_MODEL = 300,
    SLUG_LENGTH = 20,
    SUMMARY_LENGTH = 80,
    MAX_DESCRIPTION = 1000,
};

/* Where a setting comes from, the strongest first. */
enum source {
    FROM_FLAG,
    FROM_ROLE,
    FROM_HARNESS_CONFIG,
    FROM_CONFIG,
    FROM_NOWHERE
};

struct planner {
    struct plan *plan;
    json_object *params, *spec;
    struct role *role;
    const struct harness *harness;
    json_object *layers[FROM_NOWHERE];
};

static enum source source_of(const struct planner *planner, const char *key)
{
    enum source source = FROM_FLAG;
    while (source < FROM_NOWHERE && !json_get(planner->layers[source], key))
        source++;
    return source;
}

G_GNUC_PRINTF(2, 3) static void warn(struct planner *planner, const char *format, ...)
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
    enum source source = source_of(planner, "harness");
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
        source_of(planner, "harness") == FROM_ROLE ? usual_harness(planner, NULL) : harness;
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

static void drop_foreign_model(struct planner *planner)
{
    const struct role *role = planner->role;
    const struct harness *harness = planner->harness;
    if (!role->model_of || harness->manifest || strcmp(role->model_of, harness->id) == 0 ||
        source_of(planner, "model") != FROM_ROLE)
        return;
    warn(planner, "role %s: model \"%s\" is %s's name, so %s uses its own default", role->id,
         json_str(role->settings, "model"), role->model_of, harness->id);
    json_object_object_del(role->settings, "model");
}

static void merge_layers(struct planner *planner)
{
    g_autoptr(GPtrArray) fields = schema_fields(setting_fields);
    for (guint i = 0; i < fields->len; i++) {
        const struct field *field = fields->pdata[i];
        enum source source = source_of(planner, field->name);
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

/* False, zero and an empty list ask nothing of a harness, except that no tools is the strictest list. */
static bool is_in_effect(json_object *spec, const char *key)
{
    json_object *value = json_get(spec, key);
    if (json_object_is_type(value, json_type_array))
        return json_count(value) || strcmp(key, "tools") == 0;
    return json_object_get_boolean(value);
}

static bool need(struct planner *planner, const char *key, unsigned ability, bool restricts, GError **error)
{
    if (!is_in_effect(planner->spec, key) || planner->harness->abilities & ability)
        return true;
    const char *harness = planner->harness->id, *value = json_str(planner->spec, key);
    enum source source = source_of(planner, key);
    bool inherited = source == FROM_NOWHERE ||
                     !json_object_equal(json_get(planner->spec, key), json_get(planner->layers[source], key));
    g_autofree char *setting = value ? g_strdup_printf("%s \"%s\"", key, value) : g_strdup(key);
    g_autofree char *whose = inherited             ? g_strdup("the parent agent")
                             : source == FROM_ROLE ? g_strconcat("role ", planner->role->id, NULL)
                                                   : g_strdup("config.yaml");
    if (source == FROM_FLAG && !inherited)
        return fail(error, ERR_USAGE, "the %s harness does not support %s (see: subagentctl harnesses)",
                    harness, setting);
    if (restricts)
        return fail(error, ERR_CONFIG,
                    "%s sets %s, which the %s harness cannot enforce; choose another harness", whose, setting,
                    harness);
    if (source != FROM_CONFIG)
        warn(planner, "%s sets %s, which the %s harness ignores", whose, setting, harness);
    json_object_object_del(planner->spec, key);
    return true;
}

static bool check_provider(const struct planner *planner, GError **error)
{
    return !planner->harness->provider_needs_model || !json_str(planner->spec, "provider") ||
           json_str(planner->spec, "model") ||
           fail(error, ERR_USAGE, "the %s harness takes a provider only together with a model; add --model",
                planner->harness->id);
}

static bool check_abilities(struct planner *planner, GError **error)
{
    json_object *spec = planner->spec;
    const char *mode = json_str(spec, "permissions");
    if (planner->role->instructions && planner->harness->role == ROLE_NONE &&
        planner->role->origin != ORIGIN_PACKAGED)
        warn(planner, "role %s has instructions, which the %s harness ignores", planner->role->id,
             planner->harness->id);
    return need(planner, "permissions", permission_ability(mode), !json_is(spec, "permissions", "bypass"),
                error) &&
           need(planner, "tools", CAN_TOOLS, true, error) &&
           need(planner, "disallowed_tools", CAN_DISALLOW_TOOLS, true, error) &&
           need(planner, "model", CAN_MODEL, false, error) &&
           need(planner, "provider", CAN_PROVIDER, false, error) && check_provider(planner, error) &&
           need(planner, "thinking", CAN_THINKING, false, error) &&
           need(planner, "extensions", CAN_EXTENSIONS, false, error) &&
           need(planner, "trust", CAN_TRUST, false, error) &&
           need(planner, "max_turns", CAN_COUNT_TURNS, false, error) &&
           (!json_is(spec, "backend", "spawn") || need(planner, "backend", CAN_HEADLESS, false, error));
}

static bool settle_worktree(struct planner *planner, GError **error)
{
    json_object *params = planner->params, *spec = planner->spec;
    bool shaped = json_get(params, "branch") || json_get(params, "base") || json_flag(params, "dirty");
    bool required = shaped || json_flag(params, "worktree");
    bool declined = json_get(params, "worktree") && !json_flag(params, "worktree");
    if (required && json_get(params, "in"))
        return fail(
            error, ERR_USAGE,
            "--in uses another agent's tree, so it cannot go with --worktree, --branch, --base or --dirty");
    if (shaped && declined)
        return fail(error, ERR_USAGE,
                    "--branch, --base and --dirty need a worktree, so they cannot go with --no-worktree");
    if (required)
        json_set_bool(spec, "worktree_required", true);
    if (json_get(params, "in"))
        json_set_bool(spec, "worktree", false);
    else if (required || (!json_get(spec, "worktree") &&
                          (json_get(spec, "branch") || json_get(spec, "base") || json_flag(spec, "dirty"))))
        json_set_bool(spec, "worktree", true);
    if (!json_flag(spec, "worktree"))
        for (const char *const *key = CHOICES("branch", "base", "dirty"); *key; key++)
            json_object_object_del(spec, *key);
    return true;
}

/* A relative path starts from where it was written. */
static char *absolute_path(const struct planner *planner, const char *key, const char *path)
{
    enum source source = source_of(planner, key);
    g_autofree char *dir = source == FROM_FLAG   ? g_strdup(json_str(planner->params, "cwd"))
                           : source == FROM_ROLE ? g_path_get_dirname(planner->role->path)
                                                 : g_strdup(path_config_dir());
    g_autofree char *expanded = home_expand(path);
    return g_canonicalize_filename(expanded, dir);
}

static bool settle_config_dir(struct planner *planner, GError **error)
{
    const char *given = json_str(planner->spec, "config_dir");
    if (!given)
        return source_of(planner, "config_mode") != FROM_FLAG ||
               fail(error, ERR_USAGE, "--config-mode needs a directory; add --config-dir");
    if (!planner->harness->profile) {
        warn(planner, "the %s harness has no config dir, so config_dir is ignored", planner->harness->id);
        json_object_object_del(planner->spec, "config_dir");
        return true;
    }
    if (!*given)
        return fail(error, ERR_USAGE, "config_dir is empty");
    g_autofree char *dir = absolute_path(planner, "config_dir", given), *shown = home_abbreviate(dir);
    json_set_str(planner->spec, "config_dir", dir);
    return g_file_test(dir, G_FILE_TEST_IS_DIR) ||
           fail(error, ERR_CONFIG, "config_dir: %s is not a directory", shown);
}

static bool settle_extensions(struct planner *planner, GError **error)
{
    if (!json_get(planner->spec, "extensions"))
        return true;
    g_auto(GStrv) paths = json_to_strv(json_get(planner->spec, "extensions"));
    for (char **path = paths; *path; path++) {
        g_autofree char *absolute = absolute_path(planner, "extensions", *path);
        g_autofree char *shown = home_abbreviate(absolute);
        if (!g_file_test(absolute, G_FILE_TEST_EXISTS))
            return fail(error, ERR_CONFIG, "extensions: %s does not exist", shown);
        text_set(path, absolute);
    }
    json_set(planner->spec, "extensions", json_from_strv((const char *const *)paths));
    return true;
}

/* These reach tmux, terminals and other programs' command lines. */
static bool check_word(const char *key, const char *word, long max, GError **error)
{
    if (!word)
        return true;
    g_autofree char *plain = text_plain(word, -1);
    if (text_is_blank(word))
        return fail(error, ERR_USAGE, "%s is empty", key);
    if (strcmp(plain, word) != 0 || strpbrk(word, "\n\t"))
        return fail(error, ERR_USAGE, "%s cannot hold control characters", key);
    if (g_utf8_strlen(word, -1) > max)
        return fail(error, ERR_USAGE, "%s is longer than the limit of %ld characters", key, max);
    return *word != '-' || fail(error, ERR_USAGE, "%s \"%s\" would be taken for an option", key, word);
}

static bool check_words(json_object *spec, GError **error)
{
    for (const char *const *key = CHOICES("name", "group"); *key; key++)
        if (!check_word(*key, json_str(spec, *key), MAX_NAME, error))
            return false;
    for (const char *const *key = CHOICES("model", "provider", "branch", "base"); *key; key++)
        if (!check_word(*key, json_str(spec, *key), MAX_MODEL, error))
            return false;
    for (const char *const *key = CHOICES("tools", "disallowed_tools"); *key; key++)
        JSON_EACH (tool, json_get(spec, *key))
            if (!check_word(*key, json_object_get_string(tool), MAX_MODEL, error))
                return false;
    const char *name = json_str(spec, "name");
    return !name || !strchr(name, ':') ||
           fail(error, ERR_USAGE, "name \"%s\" would be taken for a job's HOST:ID; leave out the colon",
                name);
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
    return !harness || guard_child(planner->spec, source_of(planner, "permissions") <= FROM_ROLE, parent,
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
    drop_foreign_model(&planner);
    merge_layers(&planner);
    if (!check_words(plan->spec, error) || !limit_child(&planner, parent, error) ||
        !check_abilities(&planner, error) || !settle_worktree(&planner, error) ||
        !settle_extensions(&planner, error) || !settle_config_dir(&planner, error))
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
