#include "daemon/harness/claude/files.h"

#include "common/env.h"
#include "common/file.h"
#include "daemon/config/foreign.h"

#include <stdlib.h>
#include <string.h>

static json_object *load(const char *path)
{
    g_autofree char *text = path ? foreign_read(path, NULL, NULL) : NULL;
    return json_load(text && g_str_has_prefix(text, "\ufeff") ? text + strlen("\ufeff") : text);
}

/* `name` in CLAUDE_CONFIG_DIR if that is set, and otherwise in `usual` under the home directory. */
static char *user_file(char **env, const char *usual, const char *name)
{
    const char *dir = g_environ_getenv(env, "CLAUDE_CONFIG_DIR");
    return dir && *dir ? g_build_filename(dir, name, NULL)
                       : g_build_filename(env_home(env), usual, name, NULL);
}

char *claude_hooks_disabled_by(char **env, const char *cwd)
{
    g_autofree char *local = g_build_filename(cwd, ".claude/settings.local.json", NULL);
    g_autofree char *project = g_build_filename(cwd, ".claude/settings.json", NULL);
    g_autofree char *user = user_file(env, ".claude", "settings.json");
    const char *by_precedence[] = {local, project, user};
    for (size_t i = 0; i < G_N_ELEMENTS(by_precedence); i++) {
        g_autoptr(json_object) settings = load(by_precedence[i]);
        if (json_get(settings, "disableAllHooks"))
            return json_flag(settings, "disableAllHooks") ? g_strdup(by_precedence[i]) : NULL;
    }
    return NULL;
}

/* The repository of the worktree whose .git file this is, provided that the repository points back at it. */
static char *repository_of(const char *git_file)
{
    g_autofree char *admin = foreign_follow_pointer(git_file, "gitdir: ");
    g_autofree char *back_file = admin ? g_build_filename(admin, "gitdir", NULL) : NULL;
    g_autofree char *back = admin ? foreign_follow_pointer(back_file, "") : NULL;
    if (g_strcmp0(back, git_file) != 0)
        return NULL;
    char *end = g_strrstr(admin, "/.git/worktrees/");
    return end && !strchr(end + strlen("/.git/worktrees/"), '/') ? g_strndup(admin, (size_t)(end - admin))
                                                                 : NULL;
}

static bool is_trusted(json_object *state, const char *dir)
{
    return dir && json_flag(json_get(json_get(state, "projects"), dir), "hasTrustDialogAccepted");
}

bool claude_trusts(char **env, const char *dir)
{
    g_autofree char *path = user_file(env, "", ".claude.json");
    g_autoptr(json_object) state = load(path);
    g_autofree char *at = realpath(dir, NULL);
    for (; at && *at; *strrchr(at, '/') = '\0') {
        if (is_trusted(state, at))
            return true;
        /* Trust does not reach into a repository from above. */
        g_autofree char *git = g_build_filename(at, ".git", NULL);
        if (g_file_test(git, G_FILE_TEST_EXISTS)) {
            g_autofree char *repository = repository_of(git);
            return is_trusted(state, repository);
        }
    }
    return false;
}

json_object *claude_read_status(const char *path)
{
    return load(path);
}

char *claude_find_status(const struct session *session)
{
    if (!session->session_file || !session->session_id)
        return NULL;
    /* The session file is CONFIG/projects/PROJECT/ID.jsonl. */
    g_autofree char *dir = g_canonicalize_filename("../../../sessions", session->session_file);
    g_autofree char *own = g_strdup_printf("%s/%" G_GINT64_FORMAT ".json", dir, session->pid);
    if (file_size(own) >= 0)
        return g_steal_pointer(&own);

    /*
     * Behind a wrapper it has another pid. Launches that were killed leave their files, so the newest counts.
     */
    char *found = NULL;
    int64_t newest = 0;
    g_autoptr(GDir) entries = g_dir_open(dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(dir, name, NULL);
        g_autoptr(json_object) status = g_str_has_suffix(name, ".json") ? claude_read_status(path) : NULL;
        if (json_is(status, "sessionId", session->session_id) && json_int(status, "startedAt") > newest) {
            newest = json_int(status, "startedAt");
            g_free(found);
            found = g_steal_pointer(&path);
        }
    }
    return found;
}
