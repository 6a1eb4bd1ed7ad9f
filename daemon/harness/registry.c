#include "daemon/harness/registry.h"

#include "common/env.h"
#include "common/file.h"
#include "common/paths.h"
#include "common/text.h"
#include "daemon/config/config.h"
#include "daemon/config/document.h"
#include "daemon/harness/claude/claude.h"
#include "daemon/harness/cmd/cmd.h"
#include "daemon/harness/codex/codex.h"
#include "daemon/harness/custom/manifest.h"
#include "daemon/harness/gemini/gemini.h"
#include "daemon/harness/hermes/hermes.h"
#include "daemon/harness/opencode/opencode.h"
#include "daemon/harness/pi/pi.h"

#include <string.h>

static const struct harness *const built_in[] = {
    &claude_harness, &codex_harness,  &pi_harness,  &opencode_harness,
    &gemini_harness, &hermes_harness, &cmd_harness, NULL,
};

static const char *const defaults[] = {"claude", "codex", "pi", "opencode", "gemini", NULL};
static const char *const suffixes[] = {".yaml", ".yml", NULL};

static const struct harness *find_built_in(const char *id)
{
    for (const struct harness *const *harness = built_in; *harness; harness++)
        if (g_strcmp0((*harness)->id, id) == 0)
            return *harness;
    return NULL;
}

static const char *const *manifest_dirs(void)
{
    static const char *dirs[3];
    if (!dirs[0]) {
        dirs[0] = g_build_filename(path_config_dir(), "harnesses", NULL);
        dirs[1] = path_packaged("harnesses");
    }
    return dirs;
}

static bool is_id(const char *id)
{
    return g_ascii_isalnum(*id) && !id[strspn(id, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-")];
}

char *harness_path(const char *id)
{
    for (const char *const *dir = manifest_dirs(); *dir && is_id(id); dir++) {
        for (const char *const *suffix = suffixes; *suffix; suffix++) {
            g_autofree char *path = g_strconcat(*dir, "/", id, *suffix, NULL);
            if (file_exists(path))
                return g_steal_pointer(&path);
        }
    }
    return NULL;
}

char **harness_ids(void)
{
    GPtrArray *ids = g_ptr_array_new();
    for (const struct harness *const *harness = built_in; *harness; harness++)
        g_ptr_array_add(ids, g_strdup((*harness)->id));
    for (const char *const *dir = manifest_dirs(); *dir; dir++) {
        g_autoptr(GPtrArray) paths = dir_list(*dir);
        for (guint i = 0; i < paths->len; i++) {
            char *id = strrchr(paths->pdata[i], '/') + 1, *suffix = strrchr(id, '.');
            if (!suffix || !g_strv_contains(suffixes, suffix))
                continue;
            *suffix = '\0';
            if (is_id(id) && !g_ptr_array_find_with_equal_func(ids, id, g_str_equal, NULL))
                g_ptr_array_add(ids, g_strdup(id));
        }
    }
    g_ptr_array_add(ids, NULL);
    return (char **)g_ptr_array_free(ids, FALSE);
}

static const struct harness *load(const char *id, const char *path, GError **error)
{
    if (!path)
        return find_built_in(id);
    g_autofree char *text = document_read(path, error);
    g_autoptr(json_object) manifest = text ? manifest_parse(path, text, error) : NULL;
    return manifest ? manifest_harness(id, manifest) : NULL;
}

const struct harness *harness_find(const char *id, GError **error)
{
    g_autofree char *path = harness_path(id);
    if (path || find_built_in(id))
        return load(id, path, error);
    g_auto(GStrv) ids = harness_ids();
    const char *nearest = text_nearest(id, (const char *const *)ids);
    if (nearest && g_ascii_strcasecmp(nearest, id) == 0)
        return load(nearest, path = harness_path(nearest), error);
    g_autofree char *shown = text_summary(id, 60), *hint = text_suggest(id, (const char *const *)ids);
    fail(error, ERR_CONFIG, "no harness \"%s\"%s (see: subagentctl harnesses)", shown, hint);
    return NULL;
}

const struct harness *harness_of(json_object *spec)
{
    json_object *manifest = json_get(spec, "manifest");
    const char *id = json_str(spec, "harness");
    return manifest ? manifest_harness(id, manifest) : find_built_in(id);
}

json_object *harness_command(const struct harness *harness, char *const *env, const char *cwd, GError **error)
{
    g_auto(GStrv) words = json_to_strv(json_get(config_harness(harness->id), "command"));
    bool configured = words && *words;
    const char *name = configured ? *words : harness->program;
    /* A relative path is the user's own file, not one of whichever project the client stands in. */
    const char *base = !strchr(name, '/') ? cwd : configured ? path_config_dir() : *manifest_dirs();
    g_autofree char *program = env_find_program(env, base, name, error);
    if (!program) {
        g_prefix_error(error, "harness %s: ", harness->id);
        return NULL;
    }
    if (!configured)
        return json_from_strv(CHOICES(program));
    text_set(words, program);
    return json_from_strv((const char *const *)words);
}

const struct harness *harness_default(char *const *env, const char *cwd, GError **error)
{
    for (const char *const *id = defaults; *id; id++) {
        g_autoptr(GError) broken = NULL;
        g_autofree char *path = harness_path(*id);
        const struct harness *harness = load(*id, path, &broken);
        if (broken) {
            g_propagate_error(error, g_steal_pointer(&broken));
            return NULL;
        }
        g_autoptr(json_object) command = harness ? harness_command(harness, env, cwd, NULL) : NULL;
        if (command)
            return harness;
    }
    g_autofree char *names = g_strjoinv(", ", (char **)defaults);
    fail(error, ERR_CONFIG,
         "no coding program is installed: none of %s is in PATH=%s; install one, or try --harness shell",
         names, env_path(env));
    return NULL;
}

const struct harness *harness_of_alias(const char *model)
{
    for (const struct harness *const *harness = built_in; *harness; harness++)
        if ((*harness)->model_aliases && g_strv_contains((*harness)->model_aliases, model))
            return *harness;
    return NULL;
}
