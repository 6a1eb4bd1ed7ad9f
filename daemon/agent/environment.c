#include "daemon/agent/environment.h"

#include "common/file.h"
#include "common/limits.h"
#include "common/paths.h"

#include <string.h>
#include <unistd.h>

static char *path_of(const char *id)
{
    return g_strconcat(path_runtime_dir(), "/", id, ".env", NULL);
}

bool environment_save(const char *id, char *const *env, GError **error)
{
    g_autoptr(GString) entries = g_string_sized_new(4096);
    for (; *env; env++)
        g_string_append_len(entries, *env, (gssize)strlen(*env) + 1);
    g_autofree char *path = path_of(id);
    return path_make_private(path_runtime_dir(), error) &&
           file_write(path, entries->str, (gssize)entries->len, error);
}

char **environment_load(const char *id, GError **error)
{
    g_autofree char *path = path_of(id);
    size_t length;
    g_autofree char *entries = file_read(path, 2 * LIMIT_REQUEST, &length, error);
    if (!entries)
        return NULL;
    g_autoptr(GStrvBuilder) env = g_strv_builder_new();
    for (size_t at = 0; at < length; at += strlen(entries + at) + 1)
        g_strv_builder_add(env, entries + at);
    return g_strv_builder_end(env);
}

bool environment_exists(const char *id)
{
    g_autofree char *path = path_of(id);
    return access(path, F_OK) == 0;
}

void environment_remove(const char *id)
{
    g_autofree char *path = path_of(id);
    unlink(path);
}

void environment_remove_drafts(void)
{
    g_autoptr(GDir) dir = g_dir_open(path_runtime_dir(), 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        /* As file_write names them. */
        if (!g_str_has_suffix(name, "~"))
            continue;
        g_autofree char *path = g_build_filename(path_runtime_dir(), name, NULL);
        unlink(path);
    }
}
