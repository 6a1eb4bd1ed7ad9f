#include "common/paths.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_config_dir(void)
{
    static char *path;
    if (!path)
        path = g_build_filename(g_get_user_config_dir(), "subagentd", NULL);
    return path;
}

const char *path_state_dir(void)
{
    static char *path;
    if (!path)
        path = g_build_filename(g_get_user_state_dir(), "subagentd", NULL);
    return path;
}

const char *path_runtime_dir(void)
{
    static char *path;
    if (!path) {
        /* Not GLib's default, the cache directory: launch environments should not outlive a reboot. */
        const char *base = g_getenv("XDG_RUNTIME_DIR");
        path = base && *base ? g_build_filename(base, "subagentd", NULL)
                             : g_strdup_printf("/tmp/subagentd-%u", getuid());
    }
    return path;
}

const char *path_socket(void)
{
    static char *path;
    if (!path) {
        const char *chosen = g_getenv("SUBAGENT_SOCKET");
        path = chosen && *chosen ? g_canonicalize_filename(chosen, NULL)
                                 : g_build_filename(path_runtime_dir(), "control.sock", NULL);
    }
    return path;
}

static const char *prefix(void)
{
    static char *path;
    if (!path) {
        g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
        g_autofree char *dir = g_path_get_dirname(self ? self : "/usr/bin/");
        path = g_canonicalize_filename(g_str_has_suffix(dir, "/libexec/subagentd") ? "../.." : "..", dir);
    }
    return path;
}

char *path_bin(const char *name)
{
    return g_build_filename(prefix(), "bin", name, NULL);
}

char *path_helper(const char *name)
{
    return g_build_filename(prefix(), "libexec", "subagentd", name, NULL);
}

char *path_packaged(const char *name)
{
    return g_build_filename(prefix(), "share", "subagentd", name, NULL);
}

bool path_make_private(const char *path, GError **error)
{
    struct stat st;
    if (g_mkdir_with_parents(path, 0700) < 0 || stat(path, &st) < 0)
        return fail_errno(error, "cannot make %s", path);
    if (st.st_uid != getuid())
        return fail(error, ERR_CONFIG, "%s belongs to another user", path);
    if ((st.st_mode & 077) && chmod(path, 0700) < 0)
        return fail_errno(error, "cannot make %s private", path);
    return true;
}
