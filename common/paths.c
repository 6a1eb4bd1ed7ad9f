#include "common/paths.h"

#include <pwd.h>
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

const char *path_database(void)
{
    static char *path;
    if (!path)
        path = g_build_filename(path_state_dir(), "state.db", NULL);
    return path;
}

static bool exists_in(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    return access(path, F_OK) == 0;
}

static bool state_is_the_accounts_own(void)
{
    const struct passwd *account = getpwuid(getuid());
    g_autofree char *own = account ? g_build_filename(account->pw_dir, ".local/state/subagentd", NULL) : NULL;
    return g_strcmp0(own, path_state_dir()) == 0;
}

const char *path_runtime_base(void)
{
    static char *path;
    const char *given = g_getenv("XDG_RUNTIME_DIR");
    if (given && *given)
        return given;
    /* cron and su leave the variable out, and must still find the daemon of the user's logins. */
    g_autofree char *login = path ? NULL : g_strdup_printf("/run/user/%u", getuid());
    if (!path)
        path = exists_in(login, "subagentd") && state_is_the_accounts_own() ? g_strdup(login) : g_strdup("");
    return *path ? path : NULL;
}

bool path_has_manager(void)
{
    return path_runtime_base() && exists_in(path_runtime_base(), "systemd/private");
}

static char *usual_path(const char *name)
{
    /* Not GLib's default, the cache directory: launch environments should not outlive a reboot. */
    g_autofree char *dir = path_runtime_base() ? g_build_filename(path_runtime_base(), "subagentd", NULL)
                                               : g_strdup_printf("/tmp/subagentd-%u", getuid());
    g_autofree char *path = g_build_filename(dir, name, NULL);
    return g_canonicalize_filename(path, NULL);
}

const char *path_socket(void)
{
    static char *path;
    if (!path) {
        const char *chosen = g_getenv("SUBAGENT_SOCKET");
        path = chosen && *chosen ? g_canonicalize_filename(chosen, NULL) : usual_path("control.sock");
    }
    return path;
}

bool path_socket_is_usual(void)
{
    g_autofree char *usual = usual_path("control.sock");
    return strcmp(usual, path_socket()) == 0;
}

/* A daemon on another socket must not share the usual daemon's tmux server, whose agents it could end. */
static char *choose_runtime_dir(void)
{
    g_autofree char *usual = usual_path(".");
    if (path_socket_is_usual())
        return g_steal_pointer(&usual);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, path_state_dir(), -1);
    g_autofree char *name = g_strdup_printf("private-%.8s", digest);
    bool contested = !path_runtime_base() || path_has_manager() || exists_in(usual, "control.sock") ||
                     exists_in(usual, name);
    return g_build_filename(usual, contested ? name : NULL, NULL);
}

const char *path_runtime_dir(void)
{
    static char *path;
    if (!path)
        path = choose_runtime_dir();
    return path;
}

/* After an upgrade the link ends in " (deleted)", which goes with the file's name. */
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

bool path_check_helpers(const char *const *names, GError **error)
{
    for (; *names; names++) {
        g_autofree char *path = path_helper(*names);
        if (access(path, X_OK) < 0)
            return fail_errno(error, "the installation is incomplete: cannot run %s", path);
    }
    return true;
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
