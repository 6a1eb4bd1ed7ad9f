/* Refuses or drops the settings that cannot be honoured, and makes the others definite. */
#include "daemon/agent/planner.h"

#include "common/paths.h"
#include "common/text.h"
#include "daemon/config/home.h"
#include "daemon/harness/abilities.h"

#include <string.h>

enum {
    MAX_NAME = 100,
    MAX_WORD = 300
};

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
    enum source source = planner_source(planner, key);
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
        planner_warn(planner, "%s sets %s, which the %s harness ignores", whose, setting, harness);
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

bool vet_abilities(struct planner *planner, GError **error)
{
    json_object *spec = planner->spec;
    const char *mode = json_str(spec, "permissions");
    if (planner->role->instructions && planner->harness->role == ROLE_NONE &&
        planner->role->origin != ORIGIN_PACKAGED)
        planner_warn(planner, "role %s has instructions, which the %s harness ignores", planner->role->id,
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

bool vet_worktree(struct planner *planner, GError **error)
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
    enum source source = planner_source(planner, key);
    g_autofree char *dir = source == FROM_FLAG   ? g_strdup(json_str(planner->params, "cwd"))
                           : source == FROM_ROLE ? g_path_get_dirname(planner->role->path)
                                                 : g_strdup(path_config_dir());
    g_autofree char *expanded = home_expand(path);
    return g_canonicalize_filename(expanded, dir);
}

bool vet_config_dir(struct planner *planner, GError **error)
{
    const char *given = json_str(planner->spec, "config_dir");
    if (!given)
        return planner_source(planner, "config_mode") != FROM_FLAG ||
               fail(error, ERR_USAGE, "--config-mode needs a directory; add --config-dir");
    if (!planner->harness->profile) {
        planner_warn(planner, "the %s harness has no config dir, so config_dir is ignored",
                     planner->harness->id);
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

bool vet_extensions(struct planner *planner, GError **error)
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

bool vet_words(json_object *spec, GError **error)
{
    for (const char *const *key = CHOICES("name", "group"); *key; key++)
        if (!check_word(*key, json_str(spec, *key), MAX_NAME, error))
            return false;
    for (const char *const *key = CHOICES("model", "provider", "branch", "base"); *key; key++)
        if (!check_word(*key, json_str(spec, *key), MAX_WORD, error))
            return false;
    for (const char *const *key = CHOICES("tools", "disallowed_tools"); *key; key++)
        JSON_EACH (tool, json_get(spec, *key))
            if (!check_word(*key, json_object_get_string(tool), MAX_WORD, error))
                return false;
    const char *name = json_str(spec, "name");
    return !name || !strchr(name, ':') ||
           fail(error, ERR_USAGE, "name \"%s\" would be taken for a job's HOST:ID; leave out the colon",
                name);
}
