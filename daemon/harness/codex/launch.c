#include "common/env.h"
#include "common/file.h"
#include "daemon/config/foreign.h"
#include "daemon/harness/codex/codex.h"
#include "daemon/harness/codex/overrides.h"

#include <stdlib.h>
#include <string.h>

enum {
    MODELS_DEPTH = 64
};

static char *home_path(const struct session *session, struct launch *launch, const char *name)
{
    const char *home = g_environ_getenv(launch->env, "CODEX_HOME");
    g_autofree char *given = home && *home ? g_build_filename(home, name, NULL)
                                           : g_build_filename(env_home(launch->env), ".codex", name, NULL);
    return g_canonicalize_filename(given, session->cwd);
}

/* A file in the CODEX_HOME of this launch, or NULL. */
static char *read_home_file(const struct session *session, struct launch *launch, const char *name)
{
    g_autofree char *path = home_path(session, launch, name);
    return foreign_read(path, NULL, NULL);
}

/* The nearest directory at or above `dir` that holds `name`, or NULL. */
static char *find_upwards(const char *dir, const char *name)
{
    for (char *here = g_strdup(dir);;) {
        g_autofree char *path = g_build_filename(here, name, NULL), *parent = g_path_get_dirname(here);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return here;
        bool top = g_str_equal(parent, here);
        g_free(here);
        if (top)
            return NULL;
        here = g_steal_pointer(&parent);
    }
}

/* A command that a rule allows runs outside the sandbox, even a read-only one. */
static bool has_rules(const struct session *session, struct launch *launch)
{
    g_autofree char *own = home_path(session, launch, "rules"),
                    *project = find_upwards(session->cwd, ".codex/rules");
    return project || file_size(own) >= 0 || file_size("/etc/codex/rules") >= 0;
}

/* The first group of `pattern` in the overlay's config.toml, or else in the base's. `*path` is that file. */
static char *find_setting(const struct session *session, struct launch *launch, const char *pattern,
                          char **path)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    const char *const names[] = {CODEX_OVERLAY ".config.toml", "config.toml"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *config = read_home_file(session, launch, names[i]);
        g_autoptr(GMatchInfo) match = NULL;
        if (!config || !g_regex_match(regex, config, 0, &match))
            continue;
        const char *given = json_str(session->spec, "config_dir");
        /* Under a config dir, Codex's own files are copies that go when the program closes. */
        if (path)
            *path = !given ? home_path(session, launch, names[i])
                    : i == 0 || json_is(session->spec, "config_mode", "replace")
                        ? g_build_filename(given, "config.toml", NULL)
                        : g_strdup("Codex's config.toml");
        return g_match_info_fetch(match, 1);
    }
    return NULL;
}

/* Turning hooks on for ours would turn on the user's too. */
static bool check_hooks_enabled(const struct session *session, struct launch *launch, GError **error)
{
    g_autofree char *path = NULL;
    g_autofree char *enabled =
        find_setting(session, launch, "^\\s*(?:features\\.)?(?:codex_)?hooks\\s*=\\s*(true|false)", &path);
    return g_strcmp0(enabled, "false") != 0 ||
           fail(error, ERR_CONFIG,
                "%s turns hooks off, and Codex cannot be followed without them; remove that line", path);
}

/* The offer of a newer model is skipped only for the pairs of models that are named as seen. */
static void skip_migrations(const struct session *session, struct launch *launch)
{
    /* Those of the catalogue that is built in, then those of the one that Codex last fetched. */
    g_autoptr(json_object) pairs = json_load(
        "{\"gpt-5.4\":\"gpt-6-sol\",\"gpt-5.4-mini\":\"gpt-6-luna\",\"gpt-5.5\":\"gpt-6-sol\","
        "\"gpt-5.6-luna\":\"gpt-6-luna\",\"gpt-5.6-sol\":\"gpt-6-sol\",\"gpt-5.6-terra\":\"gpt-6-sol\"}");
    g_autofree char *text = read_home_file(session, launch, "models_cache.json");
    g_autoptr(json_object) cache = text ? json_parse(text, strlen(text), MODELS_DEPTH, NULL) : NULL;
    JSON_EACH (model, json_get(cache, "models")) {
        const char *old = json_str(model, "slug"), *newer = json_str(json_get(model, "upgrade"), "model");
        if (old && newer)
            json_set_str(pairs, old, newer);
    }
    g_autoptr(GString) table = g_string_new(NULL);
    json_object_object_foreach (pairs, old, newer) {
        g_autofree char *key = toml_quote(old), *value = toml_quote(json_object_get_string(newer));
        g_string_append_printf(table, "%s%s=%s", table->len ? "," : "", key, value);
    }
    override(launch->argv, "notice.model_migrations={%s}", table->str);
}

static void prepare_window(const struct session *session, struct launch *launch)
{
    static const char *const settings[] = {
        /* Dialogs that would hold up an unattended agent. */
        "check_for_update_on_startup=false",
        "notice.hide_rate_limit_model_nudge=true",
        /* Codex counts some of its tips in the user's config.toml. */
        "tui.show_tooltips=false",
        /* What codex_read_screen and the stop key rely on. */
        "tui.terminal_title=[\"run-state\"]",
        "tui.animations=false",
        "tui.vim_mode_default=false",
    };
    /*
     * Turns would otherwise run in a shared server, which outlives the window and has another's environment.
     */
    g_strv_builder_add(launch->argv, "--no-daemon");
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        override(launch->argv, "%s", settings[i]);
    skip_migrations(session, launch);
}

/* REPOSITORY/.git/worktrees/NAME for the linked worktree that holds `cwd`, or NULL. */
static char *worktree_git_dir(const char *cwd)
{
    g_autofree char *root = find_upwards(cwd, ".git");
    if (!root)
        return NULL;
    g_autofree char *path = g_build_filename(root, ".git", NULL);
    return foreign_follow_pointer(path, "gitdir: ");
}

/* What is between the brackets of the user's own writable_roots, which an override replaces. */
static char *own_writable_roots(const struct session *session, struct launch *launch)
{
    char *roots = find_setting(session, launch,
                               "^[^#\\n]*\\bwritable_roots\\s*=\\s*"
                               "\\[((?:[^]\"'#]++|\"(?:[^\"\\\\]|\\\\.)*+\"|'[^']*+'|#.*+)*+)\\]",
                               NULL);
    return roots ? roots : g_strdup("");
}

/*
 * A commit in a worktree writes to its repository, outside the sandbox. The repository's hooks and config
 * stay out of reach. --add-dir would do, but that Codex refuses to start with it when the sandbox is
 * read-only.
 */
static void allow_commits(const struct session *session, struct launch *launch)
{
    static const char *const parts[] = {".",          "../../objects",  "../../refs",
                                        "../../logs", "../../reftable", "../../lfs"};
    g_autofree char *git_dir = worktree_git_dir(session->cwd);
    if (!git_dir)
        return;
    g_autoptr(GString) roots = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *path = g_canonicalize_filename(parts[i], git_dir), *quoted = toml_quote(path);
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            g_string_append_printf(roots, "%s,", quoted);
    }
    g_autofree char *own = own_writable_roots(session, launch);
    override(launch->argv, "sandbox_workspace_write.writable_roots=[%s%s]", roots->str, own);
}

static void set_permissions(const struct session *session, struct launch *launch)
{
    static const struct {
        const char *permissions, *sandbox, *approval;
    } modes[] = {
        {"read-only", "read-only", "never"},
        {"ask", "read-only", "on-request"},
        {"edit", "workspace-write", "on-request"},
        {"bypass", "danger-full-access", "never"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        if (!json_is(session->spec, "permissions", modes[i].permissions))
            continue;
        g_strv_builder_add_many(launch->argv, "--sandbox", modes[i].sandbox, NULL);
        override_string(launch->argv, "approval_policy", modes[i].approval);
        /* A person is to be asked, even if the user's settings leave approvals to a model. */
        override_string(launch->argv, "approvals_reviewer", "user");
    }
    if (session->origin)
        allow_commits(session, launch);
}

static void trust_directory(const struct session *session, struct launch *launch)
{
    g_autofree char *real = realpath(session->cwd, NULL);
    g_autofree char *quoted = toml_quote(real ? real : session->cwd);
    override(launch->argv, "projects={%s={trust_level=\"trusted\"}}", quoted);
}

bool codex_launch(struct session *session, struct launch *launch, GError **error)
{
    json_object *spec = session->spec;
    GStrvBuilder *argv = launch->argv;
    bool resume = launch->resume && session->session_id;
    if (!check_hooks_enabled(session, launch, error))
        return false;

    if (launch->headless) {
        g_strv_builder_add_many(argv, "exec", "--skip-git-repo-check", NULL);
    } else {
        if (resume)
            g_strv_builder_add_many(argv, "resume", session->session_id, NULL);
        prepare_window(session, launch);
    }
    /* Without this, a resume asks which directory to use if the session's has moved. */
    g_strv_builder_add_many(argv, "--cd", session->cwd, NULL);

    g_autofree char *overlay = read_home_file(session, launch, CODEX_OVERLAY ".config.toml");
    if (overlay)
        g_strv_builder_add_many(argv, "--profile", CODEX_OVERLAY, NULL);

    g_autofree char *role = g_build_filename(session->dir, ROLE_FILE, NULL);
    bool read_only = json_is(spec, "permissions", "read-only");
    override_hooks(argv, file_size(role) > 0, read_only, read_only && has_rules(session, launch));
    override_string(argv, "model", json_str(spec, "model"));
    override_string(argv, "model_provider", json_str(spec, "provider"));
    override_string(argv, "model_reasoning_effort",
                    json_is(spec, "thinking", "off") ? "none" : json_str(spec, "thinking"));
    set_permissions(session, launch);
    if (json_flag(spec, "trust"))
        trust_directory(session, launch);

    if (launch->headless && resume)
        g_strv_builder_add_many(argv, "resume", session->session_id, NULL);
    if (launch->headless)
        g_strv_builder_add(argv, "-");
    return true;
}
