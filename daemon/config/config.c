#include "daemon/config/config.h"

#include "common/duration.h"
#include "common/file.h"
#include "common/paths.h"
#include "daemon/config/document.h"
#include "daemon/config/home.h"

#include <stdlib.h>
#include <string.h>

static const struct field harness_fields[] = {
    {"command", FIELD_STRINGS, .flags = FIELD_ARGV},
    {"", FIELD_INCLUDE, .members = harness_settings},
    {0},
};

static const struct field repo_fields[] = {
    {"copy", FIELD_STRINGS, .flags = FIELD_COMMAS},
    {"setup", FIELD_STRING},
    {0},
};

static const struct field config_fields[] = {
    {"harness", FIELD_STRING},
    {"", FIELD_INCLUDE, .members = general_settings},
    {"max_agents", FIELD_INT},
    {"max_depth", FIELD_INT},
    {"linger", FIELD_DURATION},
    {"retention", FIELD_DURATION},
    {"stalled_after", FIELD_DURATION},
    {"delivery_timeout", FIELD_DURATION},
    {"notify", FIELD_STRINGS, .flags = FIELD_ARGV},
    {"harnesses", FIELD_MAP, .members = harness_fields},
    {"repos", FIELD_MAP, .members = repo_fields},
    {"ssh_config", FIELD_PATH},
    {"ssh_timeout", FIELD_DURATION},
    {0},
};

static json_object *current;

static void put_in_force(json_object *loaded)
{
    static const struct {
        const char *key;
        int64_t value;
    } defaults[] = {{"max_agents", 8},
                    {"max_depth", 3},
                    {"ssh_timeout", 15 * SECOND},
                    {"linger", 10 * MINUTE},
                    {"retention", 7 * DAY},
                    {"stalled_after", 10 * MINUTE},
                    {"delivery_timeout", 30 * SECOND}};
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        if (!json_get(loaded, defaults[i].key))
            json_set_int(loaded, defaults[i].key, defaults[i].value);
    if (!json_get(loaded, "harnesses"))
        json_set(loaded, "harnesses", json_object_new_object());
    json_object_put(current);
    current = loaded;
}

/* The daemon has no directory of its own for a relative path to start from. */
static bool settle_paths(json_object *loaded, const char *path, GError **error)
{
    if (json_str(loaded, "ssh_config")) {
        g_autofree char *file = g_canonicalize_filename(json_str(loaded, "ssh_config"), path_config_dir());
        json_set_str(loaded, "ssh_config", file);
    }
    if (!json_get(loaded, "repos"))
        return true;
    json_object_object_foreach (json_get(loaded, "repos"), key, entry) {
        g_autofree char *dir = home_expand(key);
        if (!g_path_is_absolute(dir)) {
            g_autofree char *file = home_abbreviate(path), *shown = home_abbreviate(key);
            return fail(error, ERR_CONFIG, "%s: repos: \"%s\" must start with / or ~/", file, shown);
        }
        (void)entry;
    }
    return true;
}

bool config_load(GError **error)
{
    g_autofree char *path = g_build_filename(path_config_dir(), "config.yaml", NULL);
    g_autoptr(json_object) loaded =
        file_exists(path) ? document_load(path, config_fields, error) : json_object_new_object();
    if (!loaded || !settle_paths(loaded, path, error))
        return false;
    put_in_force(g_steal_pointer(&loaded));
    return true;
}

json_object *config(void)
{
    if (!current)
        put_in_force(json_object_new_object());
    return current;
}

json_object *config_repo(const char *path)
{
    json_object *repos = json_get(config(), "repos");
    g_autofree char *wanted = realpath(path, NULL);
    if (!repos || !wanted)
        return NULL;
    json_object_object_foreach (repos, key, entry) {
        g_autofree char *dir = home_expand(key), *real = realpath(dir, NULL);
        if (real && strcmp(real, wanted) == 0)
            return entry;
    }
    return NULL;
}

json_object *config_harness(const char *id)
{
    json_object_object_foreach (json_get(config(), "harnesses"), key, entry) {
        if (g_ascii_strcasecmp(key, id) == 0)
            return entry;
    }
    return NULL;
}
