#include "common/file.h"
#include "common/limits.h"
#include "common/paths.h"
#include "daemon/harness/arguments.h"
#include "daemon/harness/claude/files.h"
#include "daemon/harness/claude/phases.h"
#include "daemon/harness/hooks.h"

#include <string.h>

static const char *const relayed_events[] = {
    "SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure",
    "Stop",         "StopFailure",      "SessionEnd", NULL,
};

static const char *const read_only_tools[] = {"Bash", "Read", "Grep", "Glob", "WebFetch", "WebSearch", NULL};

static json_object *make_hooks(json_object *spec)
{
    json_object *hooks = json_object_new_object();
    g_autofree char *relay = hook_command(false), *wait = hook_command(true);
    /* A tool that a person approves starts only when the hook has gone, which must not take the daemon. */
    g_autofree char *ask = g_strconcat(
        wait, " \"${CLAUDE_CONFIG_DIR:-$HOME/.claude}/sessions/$PPID.json\" status waiting", NULL);
    for (const char *const *event = relayed_events; *event; event++)
        hook_add(hooks, *event, NULL, relay);
    json_set_int(hook_add(hooks, "PermissionRequest", NULL, ask), "timeout", HOOK_WAIT_TIMEOUT);

    /* A mode alone would still let through whatever the user's own rules allow. */
    if (json_is(spec, "permissions", "read-only")) {
        g_autofree char *guard = hook_guard_command();
        hook_add(hooks, "PreToolUse", "Bash", guard);
    }
    /* The trust is for this agent, and not for those that its commands start. */
    if (json_flag(spec, "trust"))
        hook_add(hooks, "SessionStart", NULL, "echo unset CLAUDE_CODE_SANDBOXED >>\"$CLAUDE_ENV_FILE\"");
    return hooks;
}

/* Without a terminal Claude Code asks nothing about trust, and would run a project's hooks unasked. */
static bool prepare_headless(struct session *session, struct launch *launch, GError **error)
{
    const char *dir = session->origin ? session->origin : session->cwd;
    if (!json_flag(session->spec, "trust") && !claude_trusts(launch->env, dir))
        return fail(error, ERR_REFUSED,
                    "Claude Code has not been told to trust %s, and cannot ask with --backend spawn; "
                    "run claude there once, or add --trust",
                    dir);

    g_autofree char *path = g_build_filename(session->dir, PROMPT_FILE, NULL);
    g_autofree char *prompt = file_read(path, LIMIT_REQUEST, NULL, error);
    if (!prompt)
        return false;
    /* In this mode a space is enough to keep "/word" from being a command. */
    g_autofree char *spaced = *prompt == '/' ? g_strconcat(" ", prompt, NULL) : NULL;
    return !spaced || file_write(path, spaced, -1, error);
}

bool claude_setup(struct session *session, struct launch *launch, GError **error)
{
    g_autofree char *disabling = claude_hooks_disabled_by(launch->env, session->cwd);
    if (disabling)
        return fail(
            error, ERR_CONFIG,
            "%s sets disableAllHooks, but Claude Code cannot be supervised without hooks, and turning "
            "ours on would turn yours on too; remove that setting",
            disabling);
    if (launch->headless && !prepare_headless(session, launch, error))
        return false;

    g_autoptr(json_object) settings = json_object_new_object();
    json_set(settings, "hooks", make_hooks(session->spec));
    /* Each suggestion costs a model request, and looks much like a draft. */
    json_set_bool(settings, "promptSuggestionEnabled", false);
    if (json_is(session->spec, "permissions", "bypass"))
        json_set_bool(settings, "skipDangerousModePermissionPrompt", true);
    if (json_is(session->spec, "thinking", "off"))
        json_set_bool(settings, "alwaysThinkingEnabled", false);
    g_autofree char *path = g_build_filename(session->dir, CLAUDE_SETTINGS_FILE, NULL);
    return file_write(path, json_text(settings), -1, error);
}

static bool add_conversation(struct session *session, struct launch *launch, GError **error)
{
    if (session->session_file && file_size(session->session_file) > 0)
        g_strv_builder_add_many(launch->argv, "--resume", session->session_id, NULL);
    else if (launch->resume && !json_flag(session->memo, "empty"))
        return fail(error, ERR_FAILED, "cannot resume: Claude Code no longer has the conversation, %s",
                    session->session_file ? session->session_file : session->id);
    else if (!session->session_id)
        g_strv_builder_add_many(launch->argv, "--session-id", session->id, NULL);
    return true;
}

/* Roles that were written for pi spell the same tools its way. */
static const char *tool_name(const char *name)
{
    static const char *const names[] = {"Read", "Write", "Edit", "Bash", "Grep", "Glob"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_ascii_strcasecmp(name, names[i]) == 0)
            return names[i];
    return strcmp(name, "find") == 0 || strcmp(name, "ls") == 0 ? "Glob" : name;
}

/* Joins those of `tools` that are among `only`, if that is given. */
static char *join_tools(json_object *tools, const char *const *only)
{
    GString *list = g_string_new(NULL);
    JSON_EACH (tool, tools) {
        const char *name = tool_name(json_object_get_string(tool));
        if (!only || g_strv_contains(only, name))
            g_string_append_printf(list, "%s%s", list->len ? "," : "", name);
    }
    return g_string_free(list, false);
}

static void add_tools(json_object *spec, GStrvBuilder *argv)
{
    bool read_only = json_is(spec, "permissions", "read-only");
    json_object *tools = json_get(spec, "tools"), *disallowed = json_get(spec, "disallowed_tools");
    if (tools || read_only) {
        g_autofree char *list = tools ? join_tools(tools, read_only ? read_only_tools : NULL)
                                      : g_strjoinv(",", (char **)read_only_tools);
        g_strv_builder_add_many(argv, "--tools", list, NULL);
        /* --tools has no say over the tools of MCP servers. */
        if (!strstr(list, "mcp__"))
            g_strv_builder_add(argv, "--strict-mcp-config");
    }
    if (json_count(disallowed)) {
        g_autofree char *list = join_tools(disallowed, NULL);
        g_strv_builder_add_many(argv, "--disallowedTools", list, NULL);
    }
}

static void interpose_editor(struct launch *launch)
{
    g_autofree char *path = path_packaged("shims/claude/editor");
    g_autofree char *quoted = g_shell_quote(path);
    g_autofree char *editor = g_strconcat("sh ", quoted, NULL);
    const char *own = g_environ_getenv(launch->env, "VISUAL");
    if (own && !strstr(own, "shims/claude/editor"))
        launch->env = g_environ_setenv(launch->env, "SUBAGENT_VISUAL", own, true);
    launch->env = g_environ_setenv(launch->env, "VISUAL", editor, true);
}

bool claude_launch(struct session *session, struct launch *launch, GError **error)
{
    json_object *spec = session->spec;
    g_autofree char *settings = g_build_filename(session->dir, CLAUDE_SETTINGS_FILE, NULL);
    g_strv_builder_add_many(launch->argv, "--settings", settings, NULL);
    if (!add_conversation(session, launch, error))
        return false;

    g_autofree char *role = g_build_filename(session->dir, ROLE_FILE, NULL);
    if (file_size(role) > 0)
        g_strv_builder_add_many(launch->argv, "--append-system-prompt-file", role, NULL);
    add_option(launch->argv, "--model", json_str(spec, "model"));
    /* Some models cannot stop thinking altogether. */
    add_option(launch->argv, "--effort",
               json_is(spec, "thinking", "off") ? "low" : json_str(spec, "thinking"));
    add_option(launch->argv, "--permission-mode",
               permissions_word(spec, CHOICES("dontAsk", "manual", "acceptEdits", "bypassPermissions")));
    add_tools(spec, launch->argv);

    /* This skips the trust dialog, where accepting it would be recorded in the user's .claude.json. */
    if (json_flag(spec, "trust"))
        launch->env = g_environ_setenv(launch->env, "CLAUDE_CODE_SANDBOXED", "1", true);
    if (launch->headless)
        g_strv_builder_add(launch->argv, "--print");
    else
        interpose_editor(launch);
    return true;
}
