#include "common/env.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* With the name of a redirected variable appended: "=" and its former value, or empty if it had none. */
#define FORMER "SUBAGENT_FORMER_"

/* A name that does not end in "=" is a prefix. */
static const char *const markers[] = {
    "SUBAGENT_ID=",
    "SUBAGENT_SPARE=",
    "SUBAGENT_RUNTIME=",
    "SUBAGENT_LAUNCH=",
    FORMER,
    "TMUX=",
    "TMUX_PANE=",
    "STY=",
    "WINDOW=",
    "TERM_PROGRAM=",
    "TERM_PROGRAM_VERSION=",
    "COLUMNS=",
    "LINES=",
    "PWD=",
    "OLDPWD=",
    "SHLVL=",
    "_=",
    "NOTIFY_SOCKET=",
    "WATCHDOG_PID=",
    "WATCHDOG_USEC=",
    "LISTEN_PID=",
    "LISTEN_FDS=",
    "LISTEN_FDNAMES=",
    "INVOCATION_ID=",
    "JOURNAL_STREAM=",
    "MANAGERPID=",
    "SYSTEMD_EXEC_PID=",
    "MAINPID=",
    "GIT_DIR=",
    "GIT_WORK_TREE=",
    "GIT_INDEX_FILE=",
    "GIT_PREFIX=",
    "CLAUDECODE=",
    "CLAUDE_CODE_ENTRYPOINT=",
    "CLAUDE_CODE_SSE_PORT=",
    "CLAUDE_CODE_SESSION_",
    "CLAUDE_PROJECT_DIR=",
    "CODEX_SANDBOX",
    "CODEX_THREAD_ID=",
    "PI_SESSION_FILE=",
    "PI_SESSION_ID=",
};

static bool is_marker(const char *entry)
{
    for (size_t i = 0; i < G_N_ELEMENTS(markers); i++)
        if (*entry == *markers[i] && g_str_has_prefix(entry, markers[i]))
            return true;
    return false;
}

int env_take_umask(char ***env)
{
    const char *text = g_environ_getenv(*env, ENV_UMASK);
    if (!text)
        return -1;
    /* Our helpers must be able to open the files that they have made. */
    int mask = (int)(strtol(text, NULL, 8) & (S_IRWXG | S_IRWXO));
    *env = g_environ_unsetenv(*env, ENV_UMASK);
    return mask;
}

void env_adopt_umask(char ***env)
{
    int mask = env_take_umask(env);
    if (mask >= 0)
        umask((mode_t)mask);
}

char **env_redirect(char **env, const char *name, const char *value)
{
    const char *former = g_environ_getenv(env, name);
    g_autofree char *key = g_strconcat(FORMER, name, NULL),
                    *note = g_strconcat(former ? "=" : "", former, NULL);
    return g_environ_setenv(g_environ_setenv(env, key, note, TRUE), name, value, TRUE);
}

/* What an agent starts must not depend on that agent's config dir, which goes when the agent does. */
static char **undo_redirect(char **env, const char *note, const char *agent_dir)
{
    g_auto(GStrv) parts = g_strsplit(note, "=", 3);
    const char *value = g_strv_length(parts) > 1 ? g_environ_getenv(env, parts[0]) : NULL;
    if (!value || !agent_dir || !g_str_has_prefix(value, agent_dir))
        return env;
    return parts[2] ? g_environ_setenv(env, parts[0], parts[2], TRUE) : g_environ_unsetenv(env, parts[0]);
}

char **env_without_markers(char *const *env)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char *const *entry = env; *entry; entry++)
        if (!is_marker(*entry))
            g_strv_builder_add(kept, *entry);
    char **result = g_strv_builder_end(kept);
    for (char *const *entry = env; *entry; entry++)
        if (g_str_has_prefix(*entry, FORMER))
            result = undo_redirect(result, *entry + strlen(FORMER),
                                   g_environ_getenv((char **)env, "SUBAGENT_RUNTIME"));
    return result;
}

char **env_apply(char **env, char *const *changes)
{
    for (; changes && *changes; changes++) {
        g_auto(GStrv) pair = g_strsplit(*changes, "=", 2);
        if (pair[0] && pair[1])
            env = g_environ_setenv(env, pair[0], pair[1], TRUE);
    }
    return env;
}

const char *env_home(char *const *env)
{
    return g_environ_getenv((char **)env, "HOME") ?: g_get_home_dir();
}

const char *env_path(char *const *env)
{
    return g_environ_getenv((char **)env, "PATH") ?: "/usr/local/bin:/usr/bin:/bin";
}

static char *executable(const char *cwd, const char *dir, const char *program)
{
    g_autofree char *joined = g_build_filename(dir, program, NULL);
    g_autofree char *path = g_canonicalize_filename(joined, cwd);
    return access(path, X_OK) == 0 && !g_file_test(path, G_FILE_TEST_IS_DIR) ? g_steal_pointer(&path) : NULL;
}

char *env_find_program(char *const *env, const char *cwd, const char *program, GError **error)
{
    char *found = NULL;
    if (strchr(program, '/')) {
        if (!(found = executable(cwd, "", program)))
            fail(error, ERR_CONFIG, "%s is not an executable file", program);
        return found;
    }
    const char *search = env_path(env);
    g_auto(GStrv) dirs = g_strsplit(search, ":", -1);
    for (char **dir = dirs; *dir && !found; dir++)
        found = executable(cwd, *dir, program);
    if (!found)
        fail(error, ERR_CONFIG, "\"%s\" is not installed: not found in PATH=%s", program, search);
    return found;
}

char **env_of_client(json_object *given)
{
    g_auto(GStrv) env = json_to_strv(given);
    return env_without_markers(env ? env : environ);
}
